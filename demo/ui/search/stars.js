// Which pictures are starred. The server keeps the list, so it is the same in every tab.

import { toast } from "../common/dom.js";
import { ask, outcome } from "../common/net.js";
import { headers, state, whileBusy } from "./state.js";

// `tiles` are by content, oldest first.
export const shortlist = { tiles: new Map(), missing: [], isRead: false };
const intended = new Map(); // What a click asked for, until the server has it.
let line = Promise.resolve(); // One request at a time, so that an older list never replaces a newer one.

// A star is on a picture's content, which its address names, so copies and renamed files share it.
export const contentOf = ({ image }) => new URLSearchParams(image.split("?")[1]).get("v");

export const isStarred = (picture) => intended.get(contentOf(picture))?.starred ?? shortlist.tiles.has(contentOf(picture));

function take({ tiles, missing }) {
  if (shortlist.isRead && JSON.stringify([tiles, missing]) === JSON.stringify([[...shortlist.tiles.values()], shortlist.missing])) return;
  Object.assign(shortlist, { tiles: new Map(tiles.map((each) => [contentOf(each), each])), missing, isRead: true });
  state.render();
}

export const readShortlist = () => (line = line.then(() => ask("api/shortlist", { headers }).then(take, () => {})));

export const forgetMissing = () =>
  (line = line.then(() => ask("api/shortlist/missing", { headers, method: "DELETE" }).then(take, (error) => toast(error.message))));

export function toggleStar(picture) {
  const [key, json] = [contentOf(picture), { id: picture.id, starred: !isStarred(picture) }];
  intended.set(key, json);
  state.render();
  return whileBusy(() => (line = line.then(async () => {
    const [tile, error] = await outcome(() => ask("api/shortlist", { headers, json }));
    if (error) toast(error.message);
    else for (const content of [key, contentOf(tile)]) shortlist.tiles.delete(content);
    if (tile && json.starred) shortlist.tiles.set(contentOf(tile), tile);
    if (intended.get(key) === json) intended.delete(key);
    state.render();
  })));
}
