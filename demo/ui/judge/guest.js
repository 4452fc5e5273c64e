// The id of someone whose link names nobody. Several people may take turns at one browser.

import { keptToken } from "../common/net.js";
import { stored } from "../common/local-value.js";

const name = `cirplant-guest ${new URLSearchParams(location.search).get("study") ?? ""}`;
const inThisTab = stored(name, "sessionStorage");
const isNewVisit = performance.getEntriesByType("navigation")[0]?.type === "navigate";
const inThisBrowser = () => stored(name).get() ?? `guest-${keptToken("cirplant-participant")}`;
const newId = () => `guest-${crypto.getRandomValues(new Uint32Array(2)).join("")}`;

// After a reload it is the same person. On a new visit it may be anyone.
export const reloadingGuest = isNewVisit ? null : inThisTab.get();
export const lastGuest = () => reloadingGuest ?? inThisBrowser();
export const keepInThisTab = (id) => inThisTab.set(id);

export function nextGuest() {
  const id = newId();
  stored(name).set(id);
  return id;
}

// Once someone has been shown the last page, the next visit starts afresh.
export function releaseGuest(id) {
  if (inThisBrowser() === id) nextGuest();
}
