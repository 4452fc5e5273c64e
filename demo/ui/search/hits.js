// A turn's results.

import { at } from "./address.js";
import { revealedTarget } from "./dataset.js";
import { act } from "./dialogue.js";
import { counted, h } from "../common/dom.js";
import { go, state } from "./state.js";
import { tilesOf } from "./tiles.js";

function nothingToShow({ reference, wanted, settings, chips }) {
  const isFiltered = chips.some(({ kind, role }) => kind === "label" || role === "when" || role === "place");
  if (isFiltered) return "Nothing else passes the filter. Remove or change its chip.";
  if (!reference && !wanted) return "Say what you are looking for.";
  if (state.info.progress) return "Nothing to show yet. Results appear here as pictures are indexed.";
  return settings.folder ? `Nothing to show in ${settings.folder}. Try another folder.` : "Nothing to show.";
}

// After "None of these" the new results take the place of those that were on show.
const unfolded = () => (at.earlier ? state.view.declined : []);

export const shownResults = () => [...unfolded(), ...state.view.results];

function badge(picture, place) {
  const isTarget = picture.id === revealedTarget();
  return h(isTarget ? "span.badge.good" : "span.badge", {}, isTarget ? `${place + 1} · Target` : String(place + 1));
}

export function resultsPage() {
  const { results, declined, wanted, has_more, pins, good_matches } = state.view;
  if (!results.length && !declined.length) return h("p.empty", {}, nothingToShow(state.view));
  const earlier = unfolded().map((each) => tilesOf(each, { result: true }));
  const tiles = results.map((each, place) => [
    place === 0 && earlier.length > 0 && h("p.fine.cutoff", {}, "These are new"),
    place === good_matches && h("p.fine.cutoff", {}, "The rest match your words much less well"),
    tilesOf(each, { badge: badge(each, place), result: !pins.length }),
  ]);
  const unfold = h("button.link", { "data-key": "earlier", onclick: () => go({ earlier: 1 }) }, `Show the ${counted(declined.length, "earlier result")}`);
  return [
    declined.length > 0 && !at.earlier && h("p.fine", {}, results.length ? "These are new. " : "There are no others. ", unfold),
    h("div.grid", { id: "results", "data-sentence": wanted }, earlier, tiles),
    h("p.fine.centre", {}, "Click a picture to go on from it, or name it: “like 3, but closer”."),
    has_more && h("button.button.centre", { "data-key": "more", onclick: () => act({ do: "more" }) }, "More results"),
  ];
}
