// The Shortlist tab: the starred pictures together, and ways to take them away.

import { copy } from "./copying.js";
import { button, counted, h, icon } from "../common/dom.js";
import { lifetimeNote } from "./lifetime.js";
import { query } from "../common/net.js";
import { forgetMissing, shortlist } from "./stars.js";
import { headers, state } from "./state.js";
import { tile } from "./tiles.js";

// A picture keeps its place until the tab is left, so that a star taken off can be put back.
const seen = new Map();
const PAGE = 96;
let pages = 1;

export function leaveShortlist() {
  seen.clear();
  pages = 1;
}

export const shortlistPictures = () => [...seen.values()];

function showMore() {
  pages += 1;
  state.render();
}

const copyPaths = (tiles) => copy(tiles.map(({ path }) => path).join("\n"), "Paths", `${counted(tiles.length, "path")} copied.`);

export function shortlistPage() {
  const [tiles, { missing }] = [[...shortlist.tiles.values()], shortlist];
  const isPublic = state.info.public;
  const ids = new Set(tiles.map(({ id }) => id));
  for (const [content, { id }] of seen) {
    if (ids.has(id) && !shortlist.tiles.has(content)) seen.delete(content); // It was edited.
  }
  for (const [content, each] of shortlist.tiles) seen.set(content, each);
  const [shown, offline] = [shortlistPictures(), tiles.filter((each) => each.offline).length];
  const zip = `api/shortlist/zip${query({ visitor: isPublic ? headers["x-visitor"] : null })}`;
  return [
    shown.length > 0 && h("div.row.spread", {}, h("h2", {}, `${counted(tiles.length, "picture")} starred`),
      tiles.length > 0 && h("div.row", {}, !isPublic && button("Copy paths", () => copyPaths(tiles)),
        h("a.button.small.primary", { href: zip, download: "" }, icon("download"), state.info.originals ? "Download the originals" : "Download as a zip"))),
    lifetimeNote("stars", "Download the pictures to keep them."),
    offline > 0 && h("p.banner.warm", {}, `The zip leaves out ${counted(offline, "offline picture")}.`),
    missing.length > 0 && h("div.banner.warm.row", {},
      h("span", {}, `Starred, but no longer in the collection: ${missing.slice(0, 5).join(", ")}${missing.length > 5 ? ` and ${missing.length - 5} more` : ""}.`),
      button("Forget", forgetMissing, "small.push")),
    state.info.progress && h("p.banner", {}, "Indexing is under way. Starred pictures appear here as it reaches them."),
    shown.length ? h("div.grid.dense.starred", {}, shown.slice(0, pages * PAGE).map((each) => tile(each)))
      : shortlist.isRead && !state.info.progress && h("p.empty", {}, "Nothing is starred yet. Press the star on any picture, on any turn, and it is kept here."),
    shown.length > pages * PAGE && button("More pictures", showMore, "centre"),
  ];
}
