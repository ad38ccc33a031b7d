// A chat whose editor depends on the site. As on the real ones, Enter sends the message.

const composer = document.getElementById("composer");
window.sent = [];
const send = () => window.sent.push(window.draft()) > 0;

const editors = {
  async "claude.ai"() {
    const { EditorState } = await import("prosemirror-state");
    const { EditorView } = await import("prosemirror-view");
    const { schema } = await import("prosemirror-schema-basic");
    const { history, undo } = await import("prosemirror-history");
    const { keymap } = await import("prosemirror-keymap");
    const { baseKeymap } = await import("prosemirror-commands");
    const plugins = [history(), keymap({ "Mod-z": undo, Enter: send }), keymap(baseKeymap)];
    const view = new EditorView(composer, { state: EditorState.create({ schema, plugins }) });
    return () => view.state.doc.textBetween(0, view.state.doc.content.size, "\n");
  },

  async "gemini.google.com"() {
    await import("/modules/quill/dist/quill.js");
    const bindings = { send: { key: "Enter", handler: () => !send() } };
    const quill = new window.Quill(composer, { modules: { keyboard: { bindings } } });
    return () => quill.getText().slice(0, -1);
  },

  async "chatgpt.com"() {
    const textarea = composer.appendChild(document.createElement("textarea"));
    textarea.addEventListener("keydown", (event) => event.key === "Enter" && send());
    return () => textarea.value;
  },
};

// What the editor's own model holds, which is what a site would send.
window.draft = await editors[location.hostname]();
