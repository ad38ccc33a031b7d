// Forms, dialogs and the theme. Markup comes only from the daemon's templates, which escape all stored text.
import { follow } from "./live.js";
import { post } from "./post.js";

const TOAST_MS = 6000;
const toast = document.getElementById("toast");
let toastTimer;

function tell(message) {
  toast.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.replaceChildren(), TOAST_MS);
}

async function send(form) {
  const problem = form.querySelector(".problem");
  problem?.replaceChildren();
  form.ariaBusy = "true";
  try {
    const reply = await post(form.dataset.post, Object.fromEntries(new FormData(form)));
    if (form.dataset.into) {
      const target = document.getElementById(form.dataset.into);
      target.innerHTML = reply.html;
      target.showModal?.();
      return;
    }
    sessionStorage.message = reply.message ?? "";
    if (reply.go) location.assign(reply.go);
    else location.reload();
  } catch (error) {
    if (problem) problem.textContent = error.message;
    else tell(error.message);
  } finally {
    form.ariaBusy = "false";
  }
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

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.post) return;
  event.preventDefault();
  if (event.target.ariaBusy !== "true") send(event.target);
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.id === "theme") switchTheme();
  else if (button?.dataset.opens) document.getElementById(button.dataset.opens).showModal();
  else if (button?.hasAttribute("data-closes")) button.closest("dialog").close();
  else if (button?.hasAttribute("data-copies")) copy(button);
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("[type=search]");
  if (event.key !== "/" || !search || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  search.focus();
});

if (sessionStorage.message) tell(sessionStorage.message);
sessionStorage.removeItem("message");
if (document.querySelector("[data-live]")) follow();
