// The Search tab before a dialogue: example dialogues, and the collection page by page.

import { button, h, icon, option } from "../../common/dom.js";
import { withCommas } from "../../common/numbers.js";
import { address, PAGE_LINKS, writeAddress } from "../host/address.js";
import * as server from "../host/server.js";
import { changeView, returnToLastDialogue, send, start } from "../model/dialogue.js";
import { browseFromTop, filterBrowsedPictures, navigate, ServerList } from "../model/navigation.js";
import { session, state } from "../model/state.js";
import { composerLine } from "../widgets/composers.js";
import { filterChips, filterTally } from "../widgets/filters.js";
import { learningOffer } from "../widgets/learning.js";
import { showcaseCard } from "../widgets/showcase.js";
import { foldersDownTo } from "../widgets/small-parts.js";
import { stackTiles, thumbnail } from "../widgets/tiles.js";

const PAGE_SIZE = 48;
const MOST_SHOWN = 960; // The server's limit for one request. The next ones then take their place.
const MOST_FOLDER_CHIPS = 12; // More would push the pictures out of the window.
const EXAMPLE_PAUSE_MS = 900;

// All that is on show is asked for as one list, so no picture can slip between two pages.
const listing = new ServerList({
  query() {
    if (address.tab !== "search" || state.view) return null;
    const { folder, after, before, place, offset, count } = address;
    return { folder, after, before, place, offset, count };
  },
  request: server.browse,
  accept(page) {
    const hasFolderMoved = page.folder !== address.folder && !state.view;
    if (hasFolderMoved) writeAddress({ folder: page.folder }, { replace: true });
    // The total is not shown, and would cause a render at every step of indexing.
    return { ...page, total: null };
  },
});

export function browsedPictures() {
  return listing.value?.tiles ?? [];
}

// Plays the example as a real dialogue, and picks the first result before each later sentence.
// It stops as soon as the person does anything themselves.
async function playExample({ picture, sentences }) {
  let expectedActions = state.actionCount + 1;
  const hasStarted = await changeView(() => start(picture.id, ""));
  if (!hasStarted) return;
  const { draft } = session;
  for (const [turn, text] of sentences.entries()) {
    const isLaterTurn = turn > 0;
    if (isLaterTurn) await new Promise((resolve) => setTimeout(resolve, EXAMPLE_PAUSE_MS));
    const { view } = state;
    const isInterrupted = state.actionCount !== expectedActions || session.draft !== draft;
    if (isInterrupted || (isLaterTurn && view.results.length === 0)) return;
    expectedActions += 1;
    await changeView(async () => {
      const from = isLaterTurn ? await send(view, { do: "pick", text: view.results[0].id }) : view;
      return send(from, { do: "say", text });
    });
  }
}

function exampleCard(example) {
  const sentences = example.sentences.map((text) => h("span.chip", {}, text));
  return h(
    "button.card.example",
    { onclick: () => playExample(example) },
    thumbnail(example.picture, ""),
    h("span.row", {}, sentences),
  );
}

function folderName(folder) {
  return folder ? folder.split("/").at(-1) : "All";
}

function folderChip(folder, classes) {
  const attributes = { "data-key": `folder ${folder}`, onclick: () => browseFromTop({ folder }) };
  return h(`button.${classes}`, attributes, icon("folder"), folderName(folder));
}

function folderMenu(folders) {
  const onchange = (event) => browseFromTop({ folder: event.target.value });
  const options = folders.map((folder) => option(folder, folderName(folder), ""));
  const title = option("", `All ${withCommas(folders.length)} folders…`, "");
  return h(
    "select",
    { "aria-label": "Open a folder", "data-key": "folder-menu", onchange },
    title,
    options,
  );
}

// The way down to the open folder, and then its subfolders. Many of those are listed in a menu.
function folderChips({ folder: openFolder, folders }) {
  const path = openFolder ? ["", ...foldersDownTo(openFolder)] : [];

  const pathChips = path.map((folder) => folderChip(folder, "chip"));
  const menu = folders.length > MOST_FOLDER_CHIPS && folderMenu(folders);
  const subfolderChips = folders
    .slice(0, MOST_FOLDER_CHIPS)
    .map((folder) => folderChip(folder, "chip.plain"));
  return [pathChips, menu, subfolderChips.length > 0 && h("div.subfolders", {}, subfolderChips)];
}

// One grid, with each month's name above its first picture, so that short months share a row.
function timeline(pictures) {
  const tiles = pictures.map((picture, place) => {
    const startsMonth = picture.month !== pictures[place - 1]?.month;
    const badge = startsMonth && h("h4.month", {}, picture.month);
    return stackTiles(picture, { lazy: place >= PAGE_SIZE, badge });
  });
  const isDated = pictures.some(({ month }) => month);
  return h(isDated ? "div.grid.dense.timeline" : "div.grid.dense", {}, tiles);
}

function whyEmpty({ filters }) {
  if (state.collection.progress)
    return "The first pictures appear here as soon as they are indexed.";
  if (filters?.tally) return "No picture here passes the filter.";
  return "No pictures were found here. cirplant reads JPEG, PNG, WebP, HEIC, TIFF, RAW and most other formats.";
}

function showMore({ tiles, next }) {
  const count = tiles.length + PAGE_SIZE;
  navigate(count > MOST_SHOWN ? { offset: next, count: "" } : { count });
}

function pictureList() {
  const { value: page, problem } = listing;
  if (!page) {
    const wayOut = h("a", { href: PAGE_LINKS.start }, "Show all pictures");
    return problem && h("p.banner.bad", {}, `${problem} `, wayOut);
  }
  const hasPictures = page.tiles.length > 0;
  return [
    address.offset && button("Back to the first", () => browseFromTop({}), "small.centre"),
    hasPictures && timeline(page.tiles),
    !hasPictures && !address.offset && h("p.empty", {}, whyEmpty(page)),
    page.next !== null && button("Show more", () => showMore(page), "centre"),
  ];
}

function sampleNote() {
  return h(
    "p.fine",
    {},
    "This sample is rendered, and its sentences are generated. For your own photos, run ",
    h("code", {}, "cirplant serve ~/Pictures"),
  );
}

export function browseTab() {
  const { examples, sample } = state.collection;
  const page = listing.value;
  const hasExamples = examples.length > 0;
  const title = h("h3", {}, hasExamples ? "Or start from any picture" : "Start from any picture");
  const chips = page && [filterChips(page.filters, filterBrowsedPictures), folderChips(page)];
  return [
    session.left &&
      button([icon("undo"), "Back to the last dialogue"], returnToLastDialogue, "small.centre"),
    hasExamples && h("h3", {}, "Try a dialogue"),
    hasExamples && h("div.examples", {}, examples.map(exampleCard)),
    showcaseCard(),
    composerLine(),
    h("div.row", {}, title, chips),
    filterTally(page?.filters),
    sample && sampleNote(),
    learningOffer(),
    pictureList(),
  ];
}
