// What the popup and the panel share.

export const byId = (id) => document.getElementById(id);

/** Asks the service worker. The reply has a `result`, or an `error` for the person. */
export const ask = (kind, fields = {}) => chrome.runtime.sendMessage({ kind, ...fields });

/** Puts text into an element, with what stands in backticks as code. Nothing in it can become markup. */
export function showText(element, text) {
  const parts = text.split(/`([^`\n]+)`/).map((part, index) => {
    return index % 2 ? Object.assign(document.createElement("code"), { textContent: part }) : part;
  });
  element.replaceChildren(...parts);
}

/** Shows the page's one message, or hides it when there is no text. */
export function showMessage(text = "", { isError = false } = {}) {
  showText(byId("message"), text);
  byId("message").hidden = !text;
  byId("message").classList.toggle("error", isError);
}
