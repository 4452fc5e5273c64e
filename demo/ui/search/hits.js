// A turn's results.

import { at } from "./address.js";
import { revealedTarget } from "./dataset.js";
import { act } from "./dialogue.js";
import { counted, h } from "../common/dom.js";
import { go, state } from "./state.js";
import { tilesOf } from "./tiles.js";

function nothingToShow({ reference, sentence, settings, filters, labels }) {
  if (filters?.tally || labels.length) return "Nothing else passes the filter. Remove or change its chip.";
  if (!reference && (sentence === null || (state.info.count > 0 && !settings.folder))) return "Say what you are looking for.";
  if (state.info.progress) return "Nothing to show yet. Results appear here as pictures are indexed.";
  return settings.folder ? `Nothing to show in ${settings.folder}. Try another folder.` : "Nothing to show.";
}

// After "None of these" the new results take the place of those that were on show.
const folded = () => (at.earlier ? 0 : state.view.passed_over);

export const shownResults = () => state.view.results.slice(folded());

export function resultsPage() {
  const { results, sentence, has_more, pins, good_matches } = state.view;
  if (!results.length) return h("p.empty", {}, nothingToShow(state.view));
  const badge = (each, place) => (each.id === revealedTarget() ? h("span.badge.good", {}, "Target") : sentence !== null && h("span.badge", {}, String(place + 1)));
  const tiles = results.map((each, place) => place >= folded() && [
    place === good_matches && h("p.fine.cutoff", {}, "The rest match your words much less well"),
    tilesOf(each, { badge: badge(each, place), result: !pins.length }),
  ]);
  return [
    folded() > 0 && h("p.fine", {}, "These are new. ", h("button.link", { "data-key": "earlier", onclick: () => go({ earlier: 1 }) }, `Show the ${counted(folded(), "earlier result")}`)),
    h("div.grid", { id: "results", "data-sentence": sentence }, tiles),
    h("p.fine.centre", {}, "Click a picture to go on from it."),
    has_more && h("button.button.centre", { "data-key": "more", onclick: () => act({ do: "more" }) }, "More results"),
  ];
}
