// The search page's home in a Gradio app. It has the exports of search/host/home.js, in whose place
// it is loaded. The host's address and history are not ours, so the query is kept in the tab's storage.

import { storedInTab } from "../common/storage.js";
import { loadPicture, standInFor } from "./pictures.js";

const storedQuery = storedInTab("cirplant-query");
let latestEntry = null;
let onTraversal = () => {};

export const readQuery = () => storedQuery.get() ?? "";
export const linkWithQuery = (query) => `./${query}`;

// There is no way back, so only the latest entry is kept.
export const readHistoryEntry = () => latestEntry;

export function replaceHistoryEntry(entry, query) {
  latestEntry = { position: entry.position };
  storedQuery.set(query);
}

export const addHistoryEntry = replaceHistoryEntry;
export const goBack = () => Promise.resolve();

export function listenToTraversals(listener) {
  onTraversal = listener;
}

// Shows another address, as following a link would.
export function openQuery(query) {
  if (query === readQuery()) return;
  storedQuery.set(query);
  onTraversal();
}

export const pictureSource = standInFor;
export const prefetchPicture = loadPicture;

// The views that the server sent in reply to a pick. events.js sees whether one gets shown.
export const viewsAfterPicks = new WeakSet();
export const notePick = (view) => viewsAfterPicks.add(view);
