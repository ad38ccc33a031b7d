// The toolbar's popup: pairs the browser, chooses the project, and says what is wrong.

import { ask, byId, showMessage } from "./pages.js";

async function showStatus() {
  const { result, error } = await ask("status");
  // Also while the daemon does not answer: it may have moved to another port.
  byId("pairing").hidden = !error;
  byId("paired").hidden = Boolean(error);
  if (error) {
    showMessage(error, { isError: true });
    byId("code").focus();
    return;
  }
  const options = result.projects.map(({ id, name }) => new Option(name, id));
  byId("project").replaceChildren(new Option("None: only what holds everywhere", ""), ...options);
  const isListed = result.projects.some(({ id }) => id === result.project);
  byId("project").value = isListed ? result.project : "";
  if (!isListed) {
    await ask("choose", { project: "" }); // it may have been excluded or erased since it was chosen
  }
  showMessage(result.paused ? "Advice is paused. Run `experience resume`." : "Connected to the daemon.");
}

async function change(kind, fields) {
  const { error } = await ask(kind, fields);
  return error ? showMessage(error, { isError: true }) : showStatus();
}

byId("pairing").onsubmit = (event) => {
  event.preventDefault();
  change("pair", { code: byId("code").value });
};
byId("project").onchange = () => change("choose", { project: byId("project").value });
byId("unpair").onclick = () => change("unpair");

showStatus();
