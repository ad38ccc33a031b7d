// The panel inside a chat page: previews advice for the draft, or saves selected text as a proposal.

import { ask, byId, showMessage, showText } from "./pages.js";

const tab = await chrome.tabs.getCurrent();
const chat = chrome.tabs.connect(tab.id, { frameId: 0, name: location.hash.slice(1) });

async function showPreview({ draft }) {
  const { result, error } = await ask("advice", { draft });
  if (error || !result.items.length) {
    showMessage(error ?? "Nothing applies to this draft.", { isError: Boolean(error) });
    return;
  }
  const rows = result.items.map(rowOf);
  const chosen = () => result.items.filter((_, index) => rows[index].querySelector("input").checked);
  byId("title").textContent = result.project ? `From ${result.project}` : "From your rules";
  byId("items").replaceChildren(...rows);
  byId("preview").hidden = false;
  byId("preview").onchange = () => (byId("insert").disabled = !chosen().length);
  byId("preview").onsubmit = (event) => {
    event.preventDefault();
    const text = [result.introduction, ...chosen().map((item) => `- ${item.text}`)].join("\n");
    chat.postMessage({ kind: "insert", text });
  };
  // Not the button: a space or an Enter that was meant for the draft must not insert anything.
  byId("close").focus();
}

function rowOf(item) {
  const row = byId("item").content.firstElementChild.cloneNode(true);
  row.querySelector("b").textContent = item.kind;
  showText(row.querySelector("span"), item.text);
  return row;
}

function showProposal({ text }) {
  byId("title").textContent = "Save as a proposal";
  byId("text").value = text;
  byId("proposal").hidden = false;
  byId("proposal").onsubmit = async (event) => {
    event.preventDefault();
    const { result, error } = await ask("propose", { text: byId("text").value });
    byId("proposal").hidden = !error;
    showMessage(error ?? result.message, { isError: Boolean(error) });
  };
  byId("text").focus();
}

function reportHeight() {
  chat.postMessage({ kind: "resize", height: Math.ceil(document.body.getBoundingClientRect().height) });
}

const close = () => chat.postMessage({ kind: "close" });
byId("close").onclick = close;
addEventListener("keydown", (event) => event.key === "Escape" && close());

chat.onMessage.addListener(async (task) => {
  await (task.kind === "preview" ? showPreview(task) : showProposal(task));
  reportHeight(); // a frame with no height is not drawn, so the observer alone would never be called
  new ResizeObserver(reportHeight).observe(document.body);
});
