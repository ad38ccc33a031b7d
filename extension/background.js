// The service worker: answers the extension's other parts, and decides what each may ask for.

import { call, pair } from "./daemon.js";

const CHAT_SITES = chrome.runtime.getManifest().content_scripts[0].matches;

/** What the script inside a chat page may ask. It learns a number, and never any advice. */
const CHAT_REQUESTS = {
  count: async ({ draft }) => (await advice({ draft })).items.length,
};

/** What the popup and the panel may ask. */
const OWN_REQUESTS = {
  advice,
  pair: ({ code }) => pair(code),
  choose: ({ project }) => chrome.storage.local.set({ project }),
  propose: async ({ text }) => call("propose", { text, project: await chosenProject() }),
  status: async () => ({ ...(await call("status")), project: await chosenProject() }),
  async unpair() {
    await call("unpair");
    await chrome.storage.local.clear();
  },
};

async function advice({ draft }) {
  return call("advice", { draft, project: await chosenProject() });
}

async function chosenProject() {
  return (await chrome.storage.local.get({ project: "" })).project;
}

async function answer(request, sender) {
  const requests = sender.origin === location.origin ? OWN_REQUESTS : CHAT_REQUESTS;
  try {
    return { result: await requests[request.kind](request) };
  } catch (error) {
    return { error: error.message };
  }
}

function tellTab(tab, message) {
  // It fails in a tab that has none of our scripts, where there is nothing to do.
  chrome.tabs.sendMessage(tab.id, message, { frameId: 0 }).catch(() => {});
}

// By default, content scripts can read the storage that holds the token.
chrome.storage.local.setAccessLevel({ accessLevel: "TRUSTED_CONTEXTS" });

chrome.runtime.onMessage.addListener((request, sender, respond) => {
  answer(request, sender).then(respond);
  return true; // the response comes later
});

chrome.runtime.onInstalled.addListener(() => {
  chrome.contextMenus.create({
    id: "propose",
    title: "Save as a proposal…",
    contexts: ["selection"],
    documentUrlPatterns: CHAT_SITES,
  });
});

chrome.contextMenus.onClicked.addListener(({ selectionText }, tab) => {
  tellTab(tab, { kind: "propose", text: selectionText });
});

chrome.commands.onCommand.addListener((_, tab) => tellTab(tab, { kind: "preview" }));
