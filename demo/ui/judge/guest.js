// The id of a guest: someone whose link names nobody. Several may take turns at one browser.

import { browserToken, isNewVisit, storedInBrowser, storedInTab } from "../common/storage.js";
import { studyName } from "./link.js";

const STORAGE_NAME = `cirplant-guest ${studyName}`;
const tabGuest = storedInTab(STORAGE_NAME);

// After a reload it is the same person. On a new visit it may be anyone, and this is null.
export const reloadingGuest = isNewVisit ? null : tabGuest.get();

function browserGuest() {
  return storedInBrowser(STORAGE_NAME).get() ?? `guest-${browserToken("cirplant-participant")}`;
}

export function lastGuest() {
  return reloadingGuest ?? browserGuest();
}

export function rememberForReload(id) {
  tabGuest.set(id);
}

// Returns a new id, which becomes this browser's.
export function newGuest() {
  const id = `guest-${crypto.getRandomValues(new Uint32Array(2)).join("")}`;
  storedInBrowser(STORAGE_NAME).set(id);
  return id;
}

// For when someone has been shown the last page, so that the next visit starts afresh.
export function releaseGuest(id) {
  if (browserGuest() === id) newGuest();
}
