// Runs in a chat page, apart from the page's own scripts: follows the draft, and opens the panel when asked.

const TYPING_PAUSE_MS = 400;

const overlay = new Overlay(() => (opened ? closePanel() : preview()));
let editor = null;
let countedDraft = "";
let pauseTimer = 0;
let opened = null; // the open panel: its key, and what it is to show

function noteActivity(event) {
  if (!event.isTrusted) {
    return;
  }
  const focused = editorOf(event.composedPath()[0]);
  if (focused && focused !== editor) {
    editor = focused;
    countedDraft = "";
    overlay.showCount(0, editor);
  }
  if (event.type === "focusin") {
    countedDraft = ""; // the project, the pairing or the lessons may have changed meanwhile
  }
  clearTimeout(pauseTimer);
  pauseTimer = setTimeout(updateBadge, TYPING_PAUSE_MS);
}

async function updateBadge() {
  const draft = editor?.isConnected ? draftOf(editor) : "";
  if (draft && draft === countedDraft) {
    return;
  }
  countedDraft = draft;
  const count = draft ? await countFor(draft) : 0;
  if (draft === countedDraft) {
    overlay.showCount(count, editor);
  }
}

/** Any failure is a count of 0: the chat goes on as if we were not there, and the popup says why. */
async function countFor(draft) {
  try {
    return (await chrome.runtime.sendMessage({ kind: "count", draft })).result ?? 0;
  } catch {
    return 0; // the extension was reloaded or removed under this page
  }
}

function preview() {
  if (editor?.isConnected) {
    openPanel({ kind: "preview", draft: draftOf(editor) });
  }
}

function openPanel(task) {
  opened = { key: crypto.randomUUID(), task };
  overlay.openPanel(opened.key);
}

function closePanel() {
  opened = null;
  overlay.closePanel();
}

function followPanel(message) {
  if (message.kind === "resize") {
    overlay.resizePanel(message.height);
    return;
  }
  closePanel();
  if (message.kind === "insert") {
    appendToDraft(editor, `\n\n${message.text}`);
    updateBadge();
  } else {
    editor?.focus();
  }
}

// Rich editors handle a paste, an undo or a sent message themselves, with no input event.
for (const type of ["focusin", "input", "keyup", "paste", "click"]) {
  addEventListener(type, noteActivity, { capture: true, passive: true });
}

addEventListener("pointerdown", (event) => opened && !overlay.contains(event.target) && closePanel(), true);

chrome.runtime.onMessage.addListener((message) => (message.kind === "preview" ? preview() : openPanel(message)));

// The panel connects once it has loaded. A page could frame our panel too, but would not have the key.
chrome.runtime.onConnect.addListener((panel) => {
  const isOurs = () => panel.name === opened?.key;
  if (isOurs()) {
    panel.postMessage(opened.task);
    panel.onMessage.addListener((message) => isOurs() && followPanel(message));
  }
});
