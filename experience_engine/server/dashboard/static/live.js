// Keeps the parts of a page that are marked `data-live` up to date.
import { BASE } from "./post.js";

const PAUSE_MS = 500;
let source;
let isStale = false;
let isRefreshing = false;

function show(state) {
  const label = document.getElementById("connection");
  if (label) label.textContent = label.dataset.state = state;
}

function replace(part, fresh) {
  if (!fresh || fresh.textContent === part.textContent) return;
  for (const row of fresh.querySelectorAll("li[id]")) {
    row.classList.toggle("arrived", document.getElementById(row.id)?.textContent !== row.textContent);
  }
  const focused = part.contains(document.activeElement) && document.activeElement.getAttribute("href");
  part.replaceWith(fresh);
  if (focused) fresh.querySelector(`[href="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
}

/** However fast news comes, one request is made at a time, with a pause after it. */
async function refresh() {
  isStale = true;
  if (isRefreshing) return;
  isRefreshing = true;
  while (isStale) {
    isStale = false;
    const text = await fetch(location.href).then((response) => response.text(), () => "");
    const page = new DOMParser().parseFromString(text, "text/html");
    for (const part of document.querySelectorAll("[data-live]")) replace(part, page.getElementById(part.id));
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
  source.onopen = () => {
    show("Live");
    refresh(); // for what happened while nobody listened
  };
  source.onerror = () => show(source.readyState === EventSource.CLOSED ? "Signed out" : "Daemon stopped");
}

export function follow() {
  document.addEventListener("visibilitychange", connect);
  connect();
}
