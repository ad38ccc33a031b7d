// Reads and extends the draft in whatever editor has the focus. It knows nothing of any site's markup.

const LONGEST_DRAFT = 4000;

/** The textarea or rich editor that an element belongs to, or null. One-line fields are never read. */
function editorOf(element) {
  if (element instanceof HTMLTextAreaElement) {
    return element.readOnly ? null : element;
  }
  if (!element?.isContentEditable || element instanceof HTMLInputElement) {
    return null;
  }
  return element.parentElement?.isContentEditable ? editorOf(element.parentElement) : element;
}

/** Of a long draft, the two ends: the question stands before or after what was pasted. */
function draftOf(editor) {
  const text = (editor instanceof HTMLTextAreaElement ? editor.value : editor.innerText).trim();
  const half = LONGEST_DRAFT / 2;
  return text.length > LONGEST_DRAFT ? `${text.slice(0, half)}\n${text.slice(-half)}` : text;
}

/** Adds plain text at the end of the draft, as one step that the editor's own undo takes back. */
function appendToDraft(editor, text) {
  editor.focus();
  if (editor instanceof HTMLTextAreaElement) {
    editor.setSelectionRange(editor.value.length, editor.value.length);
  } else {
    getSelection().selectAllChildren(editor);
    getSelection().modify("move", "forward", "documentboundary");
    // The editor must know of the new caret now, or it would replace what was selected before.
    document.dispatchEvent(new Event("selectionchange"));
    // ProseMirror can take a typed line break for the Enter key, which sends the message. A pasted one it cannot.
    if (paste(editor, text)) {
      return;
    }
  }
  // Deprecated, but nothing else changes a field and keeps its undo history.
  document.execCommand("insertText", false, text);
}

/** Whether the editor took the text. The system's clipboard is not touched. */
function paste(editor, text) {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  return !editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
}
