// The Search tab during a dialogue: the results of the current turn.

import { counted, h } from "../../common/dom.js";
import { address } from "../host/address.js";
import { act } from "../model/dialogue.js";
import { navigate } from "../model/navigation.js";
import { state } from "../model/state.js";
import { revealedTarget } from "../widgets/dataset.js";
import { stackTiles } from "../widgets/tiles.js";

function whyEmpty({ reference, wanted, settings, chips }) {
  const isFiltered = chips.some(
    ({ kind, role }) => kind === "label" || role === "when" || role === "place",
  );
  if (isFiltered) return "Nothing else passes the filter. Remove or change its chip.";
  if (!reference && !wanted) return "Say what you are looking for.";
  if (state.collection.progress)
    return "Nothing to show yet. Results appear here as pictures are indexed.";
  if (settings.folder) return `Nothing to show in ${settings.folder}. Try another folder.`;
  return "Nothing to show.";
}

// The results from before "None of these" are hidden until the person asks for them.
function shownEarlierResults() {
  return address.earlier ? state.view.declined : [];
}

export function shownResults() {
  return [...shownEarlierResults(), ...state.view.results];
}

function earlierResultsOffer({ declined, results }) {
  if (declined.length === 0 || address.earlier) return null;
  const attributes = { "data-key": "earlier", onclick: () => navigate({ earlier: 1 }) };
  const link = h(
    "button.link",
    attributes,
    `Show the ${counted(declined.length, "earlier result")}`,
  );
  return h("p.fine", {}, results.length > 0 ? "These are new. " : "There are no others. ", link);
}

function rankBadge(picture, rank) {
  if (picture.id === revealedTarget()) return h("span.badge.good", {}, `${rank} · Target`);
  return h("span.badge", {}, String(rank));
}

function resultGrid({ results, wanted, pins, good_matches }) {
  const divider = (text) => h("p.fine.cutoff", {}, text);
  const cells = shownEarlierResults().map((picture) => stackTiles(picture, { isResult: true }));
  if (cells.length > 0 && results.length > 0) cells.push(divider("These are new"));
  for (const [place, picture] of results.entries()) {
    if (place === good_matches) cells.push(divider("The rest match your words much less well"));
    const badge = rankBadge(picture, place + 1);
    cells.push(stackTiles(picture, { badge, isResult: pins.length === 0 }));
  }
  return h("div.grid", { id: "results", "data-sentence": wanted }, cells);
}

export function resultsTab() {
  const { view } = state;
  if (view.results.length === 0 && view.declined.length === 0)
    return h("p.empty", {}, whyEmpty(view));
  const onclick = () => act({ do: "more" });
  return [
    earlierResultsOffer(view),
    resultGrid(view),
    h("p.fine.centre", {}, "Click a picture to go on from it, or name it: “like 3, but closer”."),
    view.has_more && h("button.button.centre", { "data-key": "more", onclick }, "More results"),
  ];
}
