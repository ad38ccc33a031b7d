// Shows the daemon's messages. They are text, in which backticks mark code.
const TOAST_MS = 9000;
let toastTimer;

export function write(element, message) {
  const pieces = message.split("`").map((piece, at) => (at % 2 ? Object.assign(document.createElement("code"), { textContent: piece }) : piece));
  element.replaceChildren(...pieces);
}

export function toast(message) {
  const element = document.getElementById("toast");
  write(element, message);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.replaceChildren(), TOAST_MS);
}
