// Which pictures are starred. The server keeps the list, so it is the same in every tab.
//
// A star is on a picture's content, so copies and renamed files share it.

import { toastError } from "../../common/dom.js";
import { taskQueue } from "../../common/ordering.js";
import * as server from "../host/server.js";
import { hooks, whileBusy } from "./state.js";

export const shortlist = {
  pictures: new Map(), // By content key, oldest first.
  missing: [], // The names of starred pictures that have left the collection.
  unstarred: new Set(), // The content keys whose star was taken off on this page.
  isLoaded: false,
};
const unsentChanges = new Map(); // By content key: what a click asked for, until the server has it.
const enqueue = taskQueue();

export function isStarred(picture) {
  const key = server.contentKey(picture);
  return unsentChanges.get(key)?.starred ?? shortlist.pictures.has(key);
}

function acceptListing({ tiles, missing }) {
  const known = JSON.stringify([[...shortlist.pictures.values()], shortlist.missing]);
  if (shortlist.isLoaded && JSON.stringify([tiles, missing]) === known) return;
  shortlist.pictures = new Map(tiles.map((picture) => [server.contentKey(picture), picture]));
  shortlist.missing = missing;
  shortlist.isLoaded = true;
  hooks.render();
}

// It runs in the background, so a failure is not shown.
export function loadShortlist() {
  return enqueue(() => server.readShortlist().then(acceptListing, () => {}));
}

export function forgetMissingStars() {
  return enqueue(() => server.forgetMissingStars().then(acceptListing, toastError));
}

// The star changes at once, and changes back if the server refuses.
export function toggleStar(picture) {
  const key = server.contentKey(picture);
  const change = { id: picture.id, starred: !isStarred(picture) };
  unsentChanges.set(key, change);
  hooks.render();

  async function sendChange() {
    try {
      const current = await server.setStar(change);
      const currentKey = server.contentKey(current); // It differs if the file has been edited.
      shortlist.pictures.delete(key);
      shortlist.pictures.delete(currentKey);
      if (change.starred) {
        shortlist.pictures.set(currentKey, current);
        shortlist.unstarred.delete(key);
      } else {
        shortlist.unstarred.add(key);
      }
    } catch (error) {
      toastError(error);
    }
    if (unsentChanges.get(key) === change) unsentChanges.delete(key);
    hooks.render();
  }

  return whileBusy(() => enqueue(sendChange));
}
