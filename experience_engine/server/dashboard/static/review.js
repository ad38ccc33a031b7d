// Deciding on proposals, by button or by key, with no reload in between.
import { toast, write } from "./messages.js";
import { post } from "./post.js";

const cards = [...document.querySelectorAll(".proposal")];
const decided = [];

const current = () => document.activeElement.closest(".proposal");
const isOpen = (card) => !card.dataset.decision && card.ariaBusy !== "true";

function focus(card) {
  card?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: card.matches(".proposal") && card !== cards[0] ? "start" : "nearest" });
}

function moveOn(card) {
  focus(cards.slice(cards.indexOf(card) + 1).find(isOpen) ?? document.getElementById("more") ?? cards.find(isOpen) ?? card);
}

/** The list has shrunk or grown by one, and so has the number that the next page must skip. */
function recount(change) {
  for (const figure of document.querySelectorAll("#left, #waiting")) {
    const number = Number(figure.textContent.replaceAll(",", "")) + change;
    figure.textContent = number || figure.id === "left" ? number.toLocaleString("en") : "";
  }
  const more = document.getElementById("more");
  if (!more) return;
  const address = new URL(more.href);
  address.searchParams.set("skip", Number(address.searchParams.get("skip")) + change);
  more.href = address;
}

function settle(card, decision, reply) {
  card.dataset.version = reply.version;
  if (decision === "reopen") {
    delete card.dataset.decision;
    decided.splice(decided.indexOf(card), 1);
    if (card.dataset.edited) location.reload(); // what it shows is from before the edit
    focus(card);
  } else {
    card.dataset.decision = decision;
    write(card.querySelector("p.decided"), reply.message);
    decided.push(card);
  }
  recount(decision === "reopen" ? 1 : -1);
}

async function decide(card, decision) {
  if (!card || card.ariaBusy === "true" || (decision === "reopen") === !card.dataset.decision) return;
  card.ariaBusy = "true";
  card.querySelector(".problem").replaceChildren();
  // At once, so that the next key is for the next proposal however fast it comes.
  if (decision !== "reopen") moveOn(card);
  try {
    settle(card, decision, await post(`do/${decision}`, { id: card.dataset.id, version: card.dataset.version }));
    if (decision !== "reopen" && current()) focus(current());
  } catch (error) {
    if (decision === "reopen") toast(error.message);
    else write(card.querySelector(".problem"), error.message);
    focus(card);
  } finally {
    card.ariaBusy = "false";
  }
}

const step = (by) => focus(cards[current() ? cards.indexOf(current()) + by : 0]);
const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  a: () => decide(current(), "accept"),
  r: () => decide(current(), "reject"),
  e: () => current() && isOpen(current()) && current().querySelector("form").requestSubmit(),
  u: () => decide(current()?.dataset.decision ? current() : decided.at(-1), "reopen"),
};

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const isTyping = event.target.closest("input, textarea, select, dialog");
  if (!Object.hasOwn(KEYS, key) || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (!event.repeat || "jk".includes(key)) KEYS[key]();
});

document.addEventListener("click", ({ target }) => {
  if (target.dataset.decides) decide(target.closest(".proposal"), target.dataset.decides);
});

document.addEventListener("formdone", (event) => {
  const { fields, reply } = event.detail;
  const card = cards.find((one) => one.dataset.id === fields.id);
  if (!card) return;
  event.preventDefault();
  event.target.closest("dialog").close();
  card.dataset.edited = "true";
  write(card.querySelector("h2"), fields.advice);
  settle(card, "accept", reply);
  moveOn(card);
});

cards[0]?.focus({ preventScroll: true });
