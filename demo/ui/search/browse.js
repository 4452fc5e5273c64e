// Before a dialogue: example dialogues, and the collection page by page.

import { at, writeAddress } from "./address.js";
import { change, create, post, read } from "./dialogue.js";
import { button, h, icon } from "../common/dom.js";
import { filterChips, filterTally } from "./filters.js";
import { learningOffer } from "./learn-offer.js";
import { query } from "../common/net.js";
import { go, mirroredList, own, state } from "./state.js";
import { thumbnail, tilesOf } from "./tiles.js";

const PAGE = 48;
const MOST = 960; // As many as the server gives at once. Beyond that, the next ones take their place.
const FROM_THE_TOP = { offset: "", count: "" };

// All that is on show is asked for as one list, so no picture can slip between two pages.
const browsed = mirroredList(
  () => at.tab === "search" && !state.view && `api/browse${query({ folder: at.folder, after: at.after, before: at.before, place: at.place, offset: at.offset, count: at.count })}`,
  ({ total, ...page }) => { // The total changes all through indexing, and is not shown.
    if (page.folder !== at.folder && !state.view) writeAddress({ folder: page.folder }, { replace: true }); // It was renamed or deleted.
    return page;
  });

export const browsedPictures = () => browsed.value?.tiles ?? [];

export const browsedFilters = () => ({ when: { after: at.after || null, before: at.before || null }, place: at.place });

export const filterBrowsed = ({ when, ...place }) => go({ ...when, ...place, ...FROM_THE_TOP });

// One grid, with the month above its first picture, so that short months share a row.
function timeline(tiles) {
  const isDated = tiles.some(({ month }) => month);
  return h(isDated ? "div.grid.dense.timeline" : "div.grid.dense", {}, tiles.map((each, place) =>
    tilesOf(each, { lazy: place >= PAGE, badge: each.month !== tiles[place - 1]?.month && h("h4.month", {}, each.month) })));
}

function folderChips({ folder: open, folders }) {
  const parts = open ? open.split("/") : [];
  const chip = (folder, label, look) => h(`button.${look}`, { "data-key": `folder ${folder}`, onclick: () => go({ folder, ...FROM_THE_TOP }) }, icon("folder"), label);
  return [
    parts.length > 0 && chip("", "All", "chip"),
    parts.map((part, depth) => chip(parts.slice(0, depth + 1).join("/"), part, "chip")),
    folders.map((folder) => chip(folder, folder.split("/").at(-1), "chip.plain")),
  ];
}

// Plays the example for real, taking the first result of each turn but the last.
// It stops as soon as the person does anything themselves.
async function play({ picture, sentences }) {
  let expected = state.gestures + 1;
  if (!(await change(() => create(picture.id, "")))) return;
  const { draft } = own;
  for (const [number, text] of sentences.entries()) {
    if (number) await new Promise((resume) => setTimeout(resume, 900));
    const { view } = state;
    if (state.gestures !== expected++ || own.draft !== draft || (number && !view.results.length)) return;
    await change(async () => post(number ? await post(view, { do: "pick", text: view.results[0].id }) : view, { do: "say", text }));
  }
}

function pictures({ tiles, next, filters }) {
  const nothing = state.info.progress ? "The first pictures appear here as soon as they are indexed."
    : filters?.tally ? "No picture here passes the filter."
    : "No pictures were found here. cirplant reads JPEG, PNG, WebP, HEIC, TIFF, RAW and most other formats.";
  const more = tiles.length + PAGE > MOST ? { offset: next, count: "" } : { count: tiles.length + PAGE };
  return [
    at.offset && button("Back to the first", () => go(FROM_THE_TOP), "small.centre"),
    tiles.length ? timeline(tiles) : !at.offset && h("p.empty", {}, nothing),
    next !== null && button("Show more", () => go(more), "centre"),
  ];
}

export function browsePage() {
  const [{ examples, sample }, { value: page, problem }] = [state.info, browsed];
  return [
    own.left && button([icon("undo"), "Back to the last dialogue"], () => change(() => read({ d: own.left.d, v: own.left.v })), "small.centre"),
    examples.length > 0 && [
      h("h3", {}, "Try a dialogue"),
      h("div.examples", {}, examples.map((example) =>
        h("button.card.example", { onclick: () => play(example) }, thumbnail(example.picture, ""),
          h("span.row", {}, example.sentences.map((text) => h("span.chip", {}, text)))))),
    ],
    h("div.row", {}, h("h3", {}, examples.length ? "Or start from any picture" : "Start from any picture"),
      page && [filterChips(page.filters, filterBrowsed), folderChips(page)]),
    filterTally(page?.filters),
    sample && h("p.fine", {}, "This sample is rendered, and its sentences are generated. For your own photos, run ",
      h("code", {}, "cirplant serve ~/Pictures")),
    learningOffer(),
    page ? pictures(page) : problem && h("p.banner.bad", {}, `${problem} `, h("a", { href: "./" }, "Show all pictures")),
  ];
}
