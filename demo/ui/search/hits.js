// A turn's results, and the chips that say what else decided them.

import { askedPair } from "./dataset.js";
import { h, icon } from "../common/dom.js";
import { filterChips } from "./filters.js";
import { pointingChip } from "./box-selection.js";
import { act, state } from "./state.js";
import { thumbnail, tile } from "./tiles.js";
import { understoodChips } from "./sentence-chips.js";

function nothingToShow({ reference, sentence, settings, filters }) {
  if (filters?.tally) return "Nothing else passes the filter. Remove or change its chip.";
  if (!reference && (sentence === null || (state.info.count > 0 && !settings.folder))) return "Say what you are looking for.";
  if (state.info.progress) return "Nothing to show yet. Results appear here as pictures are indexed.";
  return settings.folder ? `Nothing to show in ${settings.folder}. Try another folder.` : "Nothing to show.";
}

// The last typed sentence, and the suggestions that were added to it.
function asked({ trail, pins }) {
  const since = trail.slice(pins.length ? -1 : Math.max(trail.findLastIndex(({ tapped }) => !tapped), 0));
  return since.map(({ sentence }) => sentence && `“${sentence}”`).filter(Boolean).join(" + ");
}

export function resultsPage() {
  const { results, sentence, has_more, reference, pins } = state.view;
  const pair = askedPair();
  const badge = (each, place) => pair?.id === state.revealed && each.id === pair.target
    ? h("span.badge.good", {}, "Target")
    : sentence !== null && h("span.badge", {}, String(place + 1));
  if (!results.length) return h("p.empty", {}, nothingToShow(state.view));
  return [
    h("div.row.spread.results-heading", {}, h("h2", {}, sentence ? asked(state.view) : reference ? "Like the reference" : "Pinned"),
      h("span.fine", {}, "Click a picture to go on from it")),
    h("div.grid", { id: "results", "data-sentence": sentence }, results.map((each, place) =>
      tile(each, { badge: badge(each, place), result: !pins.length, among: results }))),
    has_more && h("button.button.centre", { "data-key": "more", onclick: () => act({ do: "more" }) }, "More results"),
  ];
}

function memoryChips({ notes, rejected, pins, settings, step }) {
  const chip = (look, label, action, ...content) =>
    h(`button.${look}`, { title: "Forget this", "aria-label": `Forget: ${label}`, "data-key": `chip ${action.text ?? ""}`, onclick: () => act(action) },
      content, label, icon("close"));
  const chips = [
    settings.folder && chip("chip.plain", `only in ${settings.folder}`, { do: "set", settings: { folder: "" } }, icon("folder")),
    ...notes.filter(({ turn }) => settings.memory && turn !== step).map(({ key, text, wanted }) =>
      chip(wanted ? "chip" : "chip.against", wanted ? text : `no ${text}`, { do: "forget", text: key })),
    ...rejected.map((each) => chip("chip.against", "not this", { do: "allow", text: each.id }, !each.missing && thumbnail(each))),
  ].filter(Boolean);
  return chips.length > 0 && h(pins.length ? "div.row.paused" : "div.row", { id: "notes" },
    h("span.fine", {}, pins.length ? "Set aside while pinned" : "Remembering"), chips);
}

export const filterDialogue = (settings) => act({ do: "set", settings });

// One row for all of them, so that on a phone they cost the results one line.
export function chipsInForce(view) {
  const groups = [pointingChip(), !view.pins.length && filterChips(view.filters, filterDialogue), understoodChips(view), memoryChips(view)];
  return groups.some(Boolean) && h("div.row.chips", {}, groups);
}
