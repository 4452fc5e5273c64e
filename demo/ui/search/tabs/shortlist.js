// The Shortlist tab: the starred pictures together, and ways to take them away.

import { button, counted, h, icon } from "../../common/dom.js";
import { shortlistZipAddress } from "../host/server.js";
import { forgetMissingStars, shortlist } from "../model/stars.js";
import { hooks, state } from "../model/state.js";
import { copyToClipboard, lifetimeNote } from "../widgets/small-parts.js";
import { tile } from "../widgets/tiles.js";

const PAGE_SIZE = 96;
const MOST_MISSING_NAMED = 5;

// By content key. A picture whose star is taken off stays until the tab is left, to be starred again.
const listed = new Map();
let shownCount = PAGE_SIZE;

export function resetShortlistTab() {
  listed.clear();
  shortlist.unstarred.clear();
  shownCount = PAGE_SIZE;
}

export function shortlistPictures() {
  return [...listed.values()];
}

function updateListed() {
  for (const key of listed.keys()) {
    // An edited or retagged file comes back under another key, perhaps with another name too.
    const stillBelongs = shortlist.pictures.has(key) || shortlist.unstarred.has(key);
    if (!stillBelongs) listed.delete(key);
  }
  for (const [key, picture] of shortlist.pictures) listed.set(key, picture);
}

function showMore() {
  shownCount += PAGE_SIZE;
  hooks.render();
}

function copyPaths(pictures) {
  const paths = pictures.map(({ path }) => path);
  const confirmation = `${counted(paths.length, "path")} copied.`;
  copyToClipboard(paths.join("\n"), { title: "Paths", confirmation });
}

function exportButtons(starred) {
  const { public: isPublic, originals } = state.collection;
  const zipLink = h(
    "a.button.small.primary",
    { href: shortlistZipAddress({ isPublic }), download: "" },
    icon("download"),
    originals ? "Download the originals" : "Download as a zip",
  );
  return h("div.row", {}, !isPublic && button("Copy paths", () => copyPaths(starred)), zipLink);
}

function heading(starred) {
  const title = h("h2", {}, `${counted(starred.length, "picture")} starred`);
  return h("div.row.spread", {}, title, starred.length > 0 && exportButtons(starred));
}

function missingBanner(missing) {
  const names = missing.slice(0, MOST_MISSING_NAMED).join(", ");
  const unnamedCount = missing.length - MOST_MISSING_NAMED;
  const rest = unnamedCount > 0 ? ` and ${unnamedCount} more` : "";
  return h(
    "div.banner.warm.row",
    {},
    h("span", {}, `Starred, but no longer in the collection: ${names}${rest}.`),
    button("Forget", forgetMissingStars, "small.push"),
  );
}

function pictureGrid(pictures) {
  if (pictures.length > 0) {
    const tiles = pictures.slice(0, shownCount).map((picture) => tile(picture));
    return h("div.grid.dense.starred", {}, tiles);
  }
  if (!shortlist.isLoaded || state.collection.progress) return null;
  return h(
    "p.empty",
    {},
    "Nothing is starred yet. Press the star on any picture, on any turn, and it is kept here.",
  );
}

export function shortlistTab() {
  updateListed();
  const pictures = shortlistPictures();
  const starred = [...shortlist.pictures.values()];
  const offlineCount = starred.filter(({ offline }) => offline).length;
  return [
    pictures.length > 0 && heading(starred),
    lifetimeNote("stars", "Download the pictures to keep them."),
    offlineCount > 0 &&
      h("p.banner.warm", {}, `The zip leaves out ${counted(offlineCount, "offline picture")}.`),
    shortlist.missing.length > 0 && missingBanner(shortlist.missing),
    state.collection.progress &&
      h("p.banner", {}, "Indexing is under way. Starred pictures appear here as it reaches them."),
    pictureGrid(pictures),
    pictures.length > shownCount && button("More pictures", showMore, "centre"),
  ];
}
