// The one row that says what counts now: filters, what is remembered, and the latest sentence.

import { at } from "./address.js";
import { pointingChip } from "./box-selection.js";
import { act, pinAround } from "./dialogue.js";
import { h, icon } from "../common/dom.js";
import { filterChips } from "./filters.js";
import { labelChips } from "./labels.js";
import { understoodChips } from "./sentence-chips.js";
import { thumbnail } from "./tiles.js";

export const filterDialogue = (settings) => act({ do: "set", settings });

function memoryChips({ notes, rejected, pins, settings, step, tapped, typed_at }) {
  const chip = (look, label, action, ...content) =>
    h(`button.${look}`, { title: "Forget this", "aria-label": `Forget: ${label}`, "data-key": `chip ${action.text ?? ""}`, onclick: () => act(action) },
      content, label, icon("close"));
  // Taps, and the sentence that they add to, count without memory too. A typed turn has its own chips.
  const standing = notes.filter(({ turn }) => (settings.memory || turn >= typed_at) && (turn !== step || (tapped && !pins.length)));
  const chips = [
    settings.folder && chip("chip.plain", `only in ${settings.folder}`, { do: "set", settings: { folder: "" } }, icon("folder")),
    ...standing.map(({ key, text, wanted }) => chip(wanted ? "chip" : "chip.against", wanted ? text : `no ${text}`, { do: "forget", text: key })),
    ...rejected.map((each) => chip("chip.against", "not this", { do: "allow", text: each.id }, !each.missing && thumbnail(each))),
  ].filter(Boolean);
  if (pins.length) return chips.length > 0 && h("span.fine", { id: "set-aside" }, "What you said earlier is set aside while pinned.");
  return chips.length > 0 && h("div.row", { id: "notes", role: "group", "aria-label": "Remembered" }, chips);
}

// A phone has no side panel to hold this.
const sixButton = ({ reference, pins }) => reference?.image && !reference.upload && !pins.length &&
  h("span.chip.split.plain.narrow-only", {},
    h("button", { "aria-label": "Pin the reference's six look-alikes", "data-key": "six-of-reference", onclick: () => pinAround(reference.id) }, icon("six")));

export function chipsInForce(view) {
  if (at.writing && at.tab === "compare" && view.pins.length) return null;
  const [remembered, said] = [memoryChips(view), understoodChips(view)];
  const groups = view.pins.length ? [labelChips(view), said, remembered] : [labelChips(view), filterChips(view.filters, filterDialogue), remembered, said];
  const tools = [pointingChip(), sixButton(view)];
  const lead = groups.some(Boolean) ? !view.pins.length && h("span.fine.wide-only", {}, "Looking for")
    : view.sentence === null && view.reference && !view.pins.length && h("span.fine", {}, "These look like the reference.");
  return [...groups, ...tools].some(Boolean) && h("div.counting", {}, h("div.row.chips", {}, lead, groups), h("div.row.chip-tools", {}, tools));
}
