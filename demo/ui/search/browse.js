// Before a dialogue: example dialogues, and the collection page by page.

import { $, button, h, icon, toast } from "../common/dom.js";
import { filterChips, filterTally } from "./filters.js";
import { learningOffer } from "./learn-offer.js";
import { ask, latest, query } from "../common/net.js";
import { change, create, post, read, showingSentence, state } from "./state.js";
import { thumbnail, tile } from "./tiles.js";

const browsed = { tiles: [], folders: [], next: null, pages: 0, filters: null };
const fetchPage = latest((folder, { when, place }, offset) =>
  Promise.all([ask(`api/browse${query({ folder, offset, ...when, place })}`), ask(`api/folders${query({ folder })}`)]));

export async function browse(folder, offset = 0, chosen = state.filters) {
  try {
    const [{ tiles, next, filters }, folders] = await fetchPage(folder, chosen, offset);
    Object.assign(state, { folder, filters: chosen });
    // New pictures push the others down, so a page may repeat the end of the last.
    const all = new Map([...(offset ? browsed.tiles : []), ...tiles].map((each) => [each.id, each]));
    Object.assign(browsed, { folders, next, filters, tiles: [...all.values()], pages: offset ? browsed.pages + 1 : 1 });
    if (!state.view) state.render();
  } catch (error) {
    toast(error.message);
  }
}

export const filterBrowsed = (changes) => browse(state.folder, 0, { ...state.filters, ...changes });

// Whoever has asked for more pages is not thrown back to the first.
export const isOnFirstPage = () => browsed.pages <= 1;

// One grid, with the month above its first picture, so that short months share a row.
function timeline(tiles) {
  const isDated = tiles.some(({ month }) => month);
  return h(isDated ? "div.grid.dense.timeline" : "div.grid.dense", {}, tiles.map((each, place) =>
    tile(each, { among: tiles, badge: each.month !== tiles[place - 1]?.month && h("h4.month", {}, each.month) })));
}

// While indexing, the first page is fetched again until it is full.
export const firstPageIsShort = () => browsed.next === null && browsed.pages <= 1;

function folderChips() {
  const parts = state.folder ? state.folder.split("/") : [];
  const chip = (folder, label, look) => h(`button.${look}`, { "data-key": `folder ${folder}`, onclick: () => browse(folder) }, icon("folder"), label);
  return [
    parts.length > 0 && chip("", "All", "chip"),
    parts.map((part, depth) => chip(parts.slice(0, depth + 1).join("/"), part, "chip")),
    browsed.folders.map((folder) => chip(folder, folder.split("/").at(-1), "chip.plain")),
  ];
}

// Plays the example for real, taking the first result of each turn but the last.
// It stops as soon as the person does anything themselves.
async function play({ picture, sentences }) {
  let expected = state.gestures + 1;
  if (!(await change(() => create(picture.id, "")))) return;
  for (const [number, text] of sentences.entries()) {
    if (number) await new Promise((resume) => setTimeout(resume, 900));
    const { view } = state;
    if (state.gestures !== expected++ || $("sentence").value !== (view.sentence ?? "") || (number && !view.results.length)) return;
    await showingSentence(async () => post(number ? await post(view, { do: "pick", text: view.results[0].id }) : view, { do: "say", text }));
  }
}

export function browsePage() {
  const { examples, progress, sample } = state.info;
  const nothing = progress
    ? "The first pictures appear here as soon as they are indexed."
    : browsed.filters?.tally ? "No picture here passes the filter."
    : "No pictures were found here. cirplant reads JPEG, PNG, WebP, HEIC, AVIF, JPEG XL, GIF, BMP, TIFF and RAW.";
  return [
    state.left && button([icon("undo"), "Back to the last dialogue"], () => showingSentence(() => read(state.left)), "small.centre"),
    examples.length > 0 && [
      h("h3", {}, "Try a dialogue"),
      h("div.examples", {}, examples.map((example) =>
        h("button.card.example", { onclick: () => play(example) }, thumbnail(example.picture, ""),
          h("span.row", {}, example.sentences.map((text) => h("span.chip", {}, text)))))),
    ],
    h("div.row", {}, h("h3", {}, examples.length ? "Or start from any picture" : "Start from any picture"), filterChips(browsed.filters, filterBrowsed), folderChips()),
    filterTally(browsed.filters),
    sample && h("p.fine", {}, "This sample is rendered, and its sentences are generated. For your own photos, run ",
      h("code", {}, "cirplant serve ~/Pictures")),
    learningOffer(),
    browsed.tiles.length ? timeline(browsed.tiles) : browsed.pages > 0 && h("p.empty", {}, nothing),
    browsed.next !== null && button("Show more", () => browse(state.folder, browsed.next), "centre"),
  ];
}
