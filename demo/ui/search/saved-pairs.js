// The pairs written so far: listing, deleting with a way back, and exporting.

import { button, counted, fillOrHide, h, icon, toast } from "../common/dom.js";
import { keepingFocus } from "../common/focus.js";
import { lifetimeNote } from "./lifetime.js";
import { ask, download, query } from "../common/net.js";
import { headers } from "./state.js";
import { thumbnail } from "./tiles.js";

const PAGE = 20;
const panel = h("section.card.column", { id: "saved", tabindex: -1, hidden: true });
const deleted = new Map(); // These keep their row, with Undo in it.
let shown = PAGE;
let line = Promise.resolve();

// One at a time, so that an older list never replaces a newer one.
export function changePairs(path = "", options = {}, onDone = () => {}) {
  line = line.then(async () => {
    try {
      const listing = await ask(`api/pairs${path}${query({ shown })}`, { headers, ...options });
      onDone();
      keepingFocus(() => render(listing), panel);
    } catch (error) {
      toast(error.message);
    }
  });
}

function row(pair) {
  const { id, reference, sentence, target } = pair;
  if (deleted.has(id)) {
    const restore = () => changePairs(`/${id}/restore`, { method: "POST" }, () => deleted.delete(id));
    return h("div.deleted", {},
      h("button.button.small", { "aria-label": `Undo deleting “${sentence}”`, "data-key": `pair ${id}`, onclick: restore }, icon("undo"), "Undo"),
      h("span.soft", {}, `Deleted “${sentence}”`));
  }
  const remove = () => changePairs(`/${id}`, { method: "DELETE" }, () => deleted.set(id, pair));
  const gone = [reference, target].filter((each) => each.missing).map((each) => each.id);
  return h("div.saved", {}, thumbnail(reference),
    h("span", {}, sentence, gone.length > 0 && h("div.fine", {}, `Missing: ${gone.join(", ")}`)), thumbnail(target),
    h("button", { "aria-label": `Delete the pair “${sentence}”`, "data-key": `pair ${id}`, onclick: remove }, icon("close")));
}

async function exportPairs() {
  try {
    const notice = (await download("api/pairs/export", "pairs.zip", { headers })).headers.get("x-notice");
    if (notice) toast(decodeURIComponent(notice));
  } catch (error) {
    toast(error.message);
  }
}

function render({ count, latest, hidden, missing }) {
  for (const { id } of latest) deleted.delete(id); // Another window may have put it back.
  const showMore = () => {
    shown += PAGE;
    changePairs();
  };
  fillOrHide(panel, count + hidden + missing + deleted.size > 0 && [
    h("div.row.spread", {}, h("h2", {}, `${counted(count, "pair")} saved`), count > 0 && button("Export in CIRR's format", exportPairs)),
    lifetimeNote("pairs", "Export them to keep them."),
    hidden > 0 && h("p.banner.warm", {}, `An open study uses ${counted(hidden, "more pair")}: hidden here and left out of the export until it closes.`),
    missing > 0 && h("p.banner.warm", {}, `${counted(missing, "more pair")} cannot be exported while a picture is missing from the collection.`),
    [...latest, ...deleted.values()].sort((a, b) => b.id - a.id).map(row),
    latest.length < count + missing && button("Show older pairs", showMore, "small.centre"),
  ]);
}

export function savedPanel() {
  if (!panel.isConnected) changePairs();
  return panel;
}
