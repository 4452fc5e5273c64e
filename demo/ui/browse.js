// Before a dialogue: example dialogues, the collection page by page, and a dataset's subsets.

import { $, button, counted, h, icon, toast } from "./dom.js";
import { ask, query } from "./net.js";
import { change, create, post, state } from "./state.js";
import { thumbnail, tile } from "./tiles.js";

const shelf = { tiles: [], folders: [], next: null, total: 0, pages: 0 };
const subsets = { list: [], next: 0, loading: false };

export async function loadShelf(folder, offset = 0) {
  state.folder = folder;
  const [page, folders] = await Promise.all([
    ask(`api/browse${query({ folder, offset })}`),
    ask(`api/folders${query({ folder })}`),
  ]);
  if (folder !== state.folder) return;
  const earlier = offset ? shelf.tiles : [];
  Object.assign(shelf, page, { folders, tiles: [...earlier, ...page.tiles], pages: offset ? shelf.pages + 1 : 1 });
  if (!state.view) state.render();
}

// While indexing, the first page is fetched again until it is full.
export const shelfIsStale = () => shelf.next === null && shelf.pages <= 1;

const open = (folder, offset) => loadShelf(folder, offset).catch((error) => toast(error.message));

function folderChips() {
  const parts = state.folder ? state.folder.split("/") : [];
  const chip = (folder, label, look) => h(`button.${look}`, { onclick: () => open(folder) }, icon("folder"), label);
  return [
    parts.length > 0 && chip("", "All", "chip"),
    parts.map((part, depth) => chip(parts.slice(0, depth + 1).join("/"), part, "chip")),
    shelf.folders.map((folder) => chip(folder, folder.split("/").at(-1), "chip.plain")),
  ];
}

// Plays the example for real, taking the first result of each turn but the last.
async function play({ picture, sentences }) {
  await change(() => create(picture.id));
  for (const [number, text] of sentences.entries()) {
    await change(async () => {
      const { view } = state;
      const from = number ? await post(view, { do: "pick", text: view.results[0].id }) : view;
      $("sentence").value = text;
      return post(from, { do: "say", text });
    });
    if (number < sentences.length - 1) await new Promise((resume) => setTimeout(resume, 900));
  }
}

export function browsePage() {
  const { examples, progress, sample } = state.info;
  const nothing = progress
    ? "The first pictures appear here as soon as they are indexed."
    : "No pictures were found here. cirplant reads JPEG, PNG, WebP, HEIC, AVIF, GIF, BMP and TIFF.";
  return [
    examples.length > 0 && [
      h("h3", {}, "Try a dialogue"),
      h("div.examples", {}, examples.map((example) =>
        h("button.card.example", { onclick: () => play(example) }, thumbnail(example.picture, ""),
          h("span.row", {}, example.sentences.map((text) => h("span.chip", {}, text)))))),
    ],
    h("div.row", {}, h("h3", {}, examples.length ? "Or start from any picture" : "Start from any picture"), folderChips()),
    sample && h("p.fine", {}, "This sample is rendered, and its sentences are generated. For your own photos, run ",
      h("code", {}, "cirplant serve ~/Pictures")),
    shelf.tiles.length ? h("div.grid.dense", {}, shelf.tiles.map((each) => tile(each))) : shelf.pages > 0 && h("p.empty", {}, nothing),
    shelf.next !== null && button("Show more", () => open(state.folder, shelf.next), "centre"),
  ];
}

async function loadSubsets() {
  if (subsets.loading) return;
  subsets.loading = true;
  try {
    const page = await ask(`api/subsets${query({ offset: subsets.next })}`);
    Object.assign(subsets, { list: [...subsets.list, ...page.subsets], next: page.next });
    state.render();
  } catch (error) {
    toast(error.message);
  }
  subsets.loading = false;
}

function openSubset(members) {
  const ids = members.map((each) => each.id);
  $("sentence").value = "";
  change(async () => {
    const view = await post(await create(ids[0]), { do: "pin", ids });
    state.tab = "compare";
    scrollTo(0, 0);
    return view;
  });
}

export function subsetsPage() {
  if (subsets.next === 0) loadSubsets();
  return [
    h("h2", {}, `${counted(state.info.subsets, "subset")} of look-alikes`),
    h("div.subsets", {}, subsets.list.map(({ id, pairs, members }) =>
      h("button.card.subset", { onclick: () => openSubset(members) },
        members.map((each) => thumbnail(each, "")),
        h("span.fine", {}, `Subset ${id} · ${counted(pairs, "pair")}`)))),
    subsets.next > 0 && button("Show more", loadSubsets, "centre"),
  ];
}
