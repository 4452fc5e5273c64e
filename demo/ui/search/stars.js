// Which pictures are starred. The server keeps the list, so it is the same in every tab.

import { toast } from "../common/dom.js";
import { ask } from "../common/net.js";
import { headers, state, whileBusy } from "./state.js";

export const shortlist = { tiles: [], paths: [], missing: [], isRead: false };
const intended = new Map(); // What a click asked for, until the server has it.
let line = Promise.resolve();

// A star is on a picture's content, which its address names, so copies and renamed files share it.
export const contentOf = ({ image }) => new URLSearchParams(image.split("?")[1]).get("v");

export const isStarred = (picture) =>
  intended.get(contentOf(picture))?.starred ?? shortlist.tiles.some((each) => contentOf(each) === contentOf(picture));

// One at a time, so that an older list never replaces a newer one.
export function changeShortlist(path = "", options = {}, settled = () => {}) {
  const isReading = !options.method && !options.json;
  return (line = line.then(async () => {
    const before = JSON.stringify(shortlist);
    try {
      Object.assign(shortlist, await ask(`api/shortlist${path}`, { headers, ...options }), { isRead: true });
    } catch (error) {
      if (!isReading) toast(error.message);
    }
    settled();
    if (!isReading || JSON.stringify(shortlist) !== before) state.render();
  }));
}

export function toggleStar(picture) {
  const [key, json] = [contentOf(picture), { id: picture.id, starred: !isStarred(picture) }];
  intended.set(key, json);
  state.render();
  return whileBusy(() => changeShortlist("", { json }, () => intended.get(key) === json && intended.delete(key)));
}
