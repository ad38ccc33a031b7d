// Keeps the parts of a page that are marked `data-live` up to date, and says so when it cannot.
import { write } from "./messages.js";
import { BASE } from "./post.js";

const PAUSE_MS = 1000;
const TROUBLES = {
  stopped: "The daemon does not answer, so this page is out of date. Run `experience dashboard` to start it again.",
  "signed out": "You are signed out, so this page is out of date. Run `experience dashboard` to sign in again.",
};
let source;
let isStale = false;
let isRefreshing = false;

function show(state) {
  const notice = document.getElementById("connection");
  if (notice.dataset.state === state) return;
  notice.dataset.state = state;
  notice.hidden = !TROUBLES[state];
  write(notice, TROUBLES[state] ?? "");
}

/** Changes only what differs, so that the focus and a selection stay where they are. */
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof Element)) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  if (!old.hasAttribute("data-drawn")) updateChildren(old, [...fresh.childNodes]);
}

function updateChildren(parent, children) {
  const ids = new Set(children.map((child) => child.id));
  for (const old of [...parent.children]) if (old.id && !ids.has(old.id)) old.remove();
  let next = parent.firstChild;
  for (const child of children) {
    const known = child.id && [...parent.children].find((old) => old.id === child.id);
    while (known && next !== known) {
      next = next.nextSibling;
      next.previousSibling.remove();
    }
    if (known || (next && !next.id && !child.id && next.nodeName === child.nodeName)) {
      update(next, child);
      next = next.nextSibling;
    } else {
      parent.insertBefore(child, next);
      if (child.matches?.(".advice")) highlight(child);
    }
  }
  while (next && parent.lastChild !== next) parent.lastChild.remove();
  next?.remove();
}

function highlight(row) {
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  row.animate({ backgroundColor: ["#22a57530", "transparent"] }, 3000);
}

/** However fast changes come, one request is made at a time, with a pause after it. */
async function refresh() {
  isStale = true;
  if (isRefreshing) return;
  isRefreshing = true;
  while (isStale) {
    isStale = false;
    const text = await fetch(location.href).then((response) => response.text(), () => "");
    const page = new DOMParser().parseFromString(text, "text/html");
    for (const part of document.querySelectorAll("[data-live]")) {
      const fresh = page.getElementById(part.id);
      if (fresh) update(part, fresh);
    }
    dispatchEvent(new Event("pageupdate"));
    await new Promise((resume) => setTimeout(resume, PAUSE_MS));
  }
  isRefreshing = false;
}

/** A browser allows six connections to one address, so a hidden tab gives its own up. */
function connect() {
  source?.close();
  if (document.hidden) return;
  source = new EventSource(`${BASE}/live`);
  source.onmessage = refresh;
  source.onopen = () => show("live");
  source.onerror = () => show(source.readyState === EventSource.CLOSED ? "signed out" : "stopped");
}

export function follow() {
  document.addEventListener("visibilitychange", connect);
  addEventListener("storage", connect); // another tab has signed in again
  connect();
}
