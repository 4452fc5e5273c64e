// The goal, drawn: one chip for each thing that counts now.

import { at } from "./address.js";
import { pointingChip } from "./box-selection.js";
import { openEditor } from "./chip-editor.js";
import { act, pinAround } from "./dialogue.js";
import { h, icon } from "../common/dom.js";
import { openFilters } from "./filters.js";
import { iconOfKind } from "./labels.js";
import { state } from "./state.js";
import { thumbnail } from "./tiles.js";

export const filterDialogue = (settings) => act({ do: "set", settings });

const FILTER_ICONS = { when: "calendar", place: "place", folder: "folder" };

function lookOf({ kind, role }) {
  if (kind === "avoid" || kind === "unlike" || role === "without") return "against";
  if (kind === "like" || role === "keep") return "keep";
  return kind === "want" ? "want" : "plain";
}

function symbolOf({ kind, role, picture, label_kind }) {
  if (picture) return !picture.missing && thumbnail(picture);
  if (kind === "label") return iconOfKind(label_kind);
  return kind === "filter" && icon(FILTER_ICONS[role]);
}

// What a click on a chip's words does, if anything.
function correctionOf(chip, name) {
  if (chip.kind === "want" || chip.kind === "avoid") {
    return { title: "Correct this", "aria-label": `Correct “${name}”`, onclick: ({ currentTarget }) => openEditor(chip, currentTarget) };
  }
  if (chip.role === "when" || chip.role === "place") {
    return { title: "Change this filter", onclick: () => openFilters(state.view.filters, filterDialogue) };
  }
  return null;
}

function drawn(chip, place) {
  const lead = chip.role === "folder" ? "only in " : chip.lead;
  const name = lead + chip.text;
  const content = [symbolOf(chip), h("span", {}, lead && h("b", {}, lead), chip.text)];
  const correction = correctionOf(chip, name);
  const drop = { title: "Drop this", "aria-label": `Drop “${name}”`, "data-key": `chip drop ${place}`, onclick: () => act({ do: "drop", key: chip.key }) };
  const element = h(`span.chip.split.${lookOf(chip)}`, { "data-kind": chip.kind },
    correction ? h("button", { "data-key": `chip ${place}`, ...correction }, content) : h("span.words", {}, content),
    h("button", drop, icon("close")));
  element.classList.toggle("earlier", chip.is_earlier);
  element.classList.toggle("latest", chip.is_latest);
  return element;
}

// A phone has no side panel to hold this.
const sixButton = ({ reference, pins }) => reference?.image && !reference.upload && !pins.length &&
  h("span.chip.split.plain.narrow-only", {},
    h("button", { "aria-label": "Pin the reference's six look-alikes", "data-key": "six-of-reference", onclick: () => pinAround(reference.id) }, icon("six")));

function leadOf({ chips, reference, pins }) {
  if (pins.length) return null;
  if (chips.length) return h("span.fine.wide-only", {}, "Looking for");
  return reference && h("span.fine", {}, "These look like the reference.");
}

export function goalRow(view) {
  if (at.writing && at.tab === "compare" && view.pins.length) return null;
  const chips = view.chips.length > 0 && h("div.row", { id: "goal", role: "group", "aria-label": "Looking for" }, view.chips.map(drawn));
  const setAside = view.has_set_aside && h("span.fine", { id: "set-aside" }, "What you said earlier is set aside while pinned.");
  const tools = [pointingChip(), sixButton(view)];
  if (![chips, setAside, ...tools].some(Boolean)) return null;
  return h("div.counting", {}, h("div.row.chips", {}, leadOf(view), chips, setAside), h("div.row.chip-tools", {}, tools));
}

// On a phone the row scrolls, and what was just said must not be left beyond its edge.
export function revealLatestChip() {
  const row = document.querySelector(".counting");
  const chip = [...document.querySelectorAll("#goal .latest")].at(-1);
  if (chip) row.scrollLeft = chip.getBoundingClientRect().right - row.getBoundingClientRect().right + 24;
}
