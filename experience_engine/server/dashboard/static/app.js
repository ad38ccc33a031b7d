// Forms, dialogs and the theme. Markup comes only from the daemon's templates, which escape all stored text.
import { fieldsOf, startEditor } from "./editor.js";
import { follow } from "./live.js";
import { toast, write } from "./messages.js";
import { showPasts } from "./past.js";
import { post } from "./post.js";

async function send(form) {
  const problem = form.querySelector(".problem");
  problem?.replaceChildren();
  form.ariaBusy = "true";
  try {
    const fields = fieldsOf(form);
    const reply = await post(form.dataset.post, fields);
    if (form.dataset.into) return showIn(document.getElementById(form.dataset.into), reply.html);
    // A page that can show the result by itself cancels this event.
    const done = new CustomEvent("formdone", { bubbles: true, cancelable: true, detail: { fields, reply } });
    if (!form.dispatchEvent(done)) return;
    sessionStorage.message = reply.message ?? "";
    if (reply.go) location.assign(reply.go);
    else location.reload();
  } catch (error) {
    if (problem) write(problem, error.message);
    else toast(error.message);
  } finally {
    form.ariaBusy = "false";
  }
}

function showIn(target, html) {
  target.innerHTML = html;
  target.showModal?.();
  if (target.id === "editor") startEditor(target.querySelector("form"));
}

function switchTheme() {
  const root = document.documentElement;
  const isDark = (root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
  localStorage.theme = root.dataset.theme = isDark ? "light" : "dark";
  dispatchEvent(new Event("themechange"));
}

async function copy(button) {
  const text = button.closest("dialog").querySelector("textarea");
  text.select();
  await navigator.clipboard.writeText(text.value);
  button.textContent = "Copied";
}

/** A link back to a list leads to it as it was left, with its filters and its page. */
function keepFilters() {
  sessionStorage[`filters ${location.pathname}`] = location.search;
  for (const link of document.querySelectorAll("[data-back]")) link.search = sessionStorage[`filters ${link.pathname}`] ?? "";
}

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.post) return;
  event.preventDefault();
  if (event.target.ariaBusy !== "true") send(event.target);
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.id === "theme") switchTheme();
  else if (button?.hasAttribute("data-closes")) button.closest("dialog").close();
  else if (button?.hasAttribute("data-copies")) copy(button);
});

// Picking from a project box's list sends an input event that is no keystroke.
document.addEventListener("input", ({ target, inputType }) => {
  const isPicked = !inputType || inputType === "insertReplacementText";
  if (target.matches("input[data-submits]") && isPicked) target.form.requestSubmit();
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const search = document.querySelector("[type=search]");
  const submits = event.ctrlKey || event.metaKey || (target.matches("[data-enter-submits]") && !event.shiftKey);
  if (key === "Enter" && submits && target.form && !event.isComposing) target.form.requestSubmit();
  else if (key === "/" && search && !target.matches("input, textarea, select")) search.focus();
  else return;
  event.preventDefault();
});

if (sessionStorage.message) toast(sessionStorage.message);
sessionStorage.removeItem("message");
keepFilters();
showPasts();
if (document.querySelector("[data-follows]")) follow();
