// The goal as a row of chips, one for each thing that counts now, and the dialog that corrects one.

import { $, button, h, icon } from "../../common/dom.js";
import { openDialog } from "../../common/focus.js";
import { address } from "../host/address.js";
import { act, changeSettings, pinLookAlikes } from "../model/dialogue.js";
import { state } from "../model/state.js";
import { openFilterDialog } from "../widgets/filters.js";
import { canMark, markButton } from "../widgets/marks.js";
import { pointingChip } from "../widgets/pointing.js";
import { colourClass, labelIcon } from "../widgets/small-parts.js";
import { thumbnail } from "../widgets/tiles.js";

const FILTER_ICONS = { when: "calendar", place: "place", folder: "folder" };
const ROLES = {
  change: { name: "Want", meaning: "Should be in the results." },
  keep: { name: "Keep", meaning: "Should stay as it is in the reference." },
  remove: { name: "Leave out", meaning: "Should not be in the results." },
  replace: { name: "Swap out", meaning: "Should give way to something else that you asked for." },
};
const WINDOW_MARGIN = 12;

// Puts an open dialog just below `anchor`, a rectangle, but never beyond the window's edge.
function placeBelow(dialog, anchor) {
  const left = Math.min(anchor.left, innerWidth - dialog.offsetWidth - WINDOW_MARGIN);
  const top = Math.min(anchor.bottom + 6, innerHeight - dialog.offsetHeight - WINDOW_MARGIN);
  dialog.style.left = `${Math.max(left, WINDOW_MARGIN)}px`;
  dialog.style.top = `${Math.max(top, WINDOW_MARGIN)}px`;
}

function roleChoice(role, currentRole) {
  const radio = h("input", {
    type: "radio",
    name: "role",
    value: role,
    checked: role === currentRole,
  });
  return h("label", {}, radio, h("span", {}, ROLES[role].name));
}

function openChipEditor(chip, chipButton) {
  const oldRole = chip.role in ROLES ? chip.role : "change";
  const meaning = h("p.fine", {}, ROLES[oldRole].meaning);
  const field = h("input.field", {
    value: chip.text,
    autofocus: true,
    autocomplete: "off",
    enterkeyhint: "done",
    "aria-label": "Its words",
  });
  const choices = Object.keys(ROLES).map((role) => roleChoice(role, oldRole));
  const roles = h("div.roles", { role: "radiogroup", "aria-label": "Its role", onchange }, choices);

  function onchange(event) {
    meaning.textContent = ROLES[event.target.value].meaning;
  }

  function onsubmit(event) {
    event.preventDefault();
    const role = roles.querySelector(":checked").value;
    const text = field.value.trim();
    dialog.close();
    if (role !== oldRole || text !== chip.text) act({ do: "edit", key: chip.key, role, text });
  }

  const buttons = h(
    "div.row.push",
    {},
    button("Cancel", () => dialog.close()),
    h("button.button.small.primary", {}, "Apply"),
  );
  const form = h("form.column", { onsubmit }, roles, meaning, field, buttons);
  const dialog = h(
    "dialog.sheet.editor",
    { "aria-label": `Correct “${chip.lead}${chip.text}”` },
    form,
  );
  const anchor = chipButton.getBoundingClientRect();
  openDialog(dialog);
  field.select();
  placeBelow(dialog, anchor);
}

function chipSymbol({ kind, role, picture, label_kind }) {
  if (picture) return picture.missing ? null : thumbnail(picture);
  if (kind === "label") return labelIcon(label_kind);
  if (kind === "filter") return icon(FILTER_ICONS[role]);
  return null;
}

// The attributes that make a chip's words a button, or null if it can only be dropped.
function editAttributes(chip, name) {
  if (chip.kind === "want" || chip.kind === "avoid") {
    const onclick = (event) => openChipEditor(chip, event.currentTarget);
    return { title: "Correct this", "aria-label": `Correct “${name}”`, onclick };
  }
  if (chip.role === "when" || chip.role === "place") {
    const onclick = () => openFilterDialog(state.view.filters, changeSettings);
    return { title: "Change this filter", onclick };
  }
  return null;
}

function chipElement(chip, place) {
  const lead = chip.role === "folder" ? "only in " : chip.lead;
  const name = lead + chip.text;
  const content = [chipSymbol(chip), h("span", {}, lead && h("b", {}, lead), chip.text)];
  const edit = editAttributes(chip, name);
  const words = edit
    ? h("button", { "data-key": `chip ${place}`, ...edit }, content)
    : h("span.words", {}, content);
  const drop = {
    title: "Drop this",
    "aria-label": `Drop “${name}”`,
    "data-key": `chip drop ${place}`,
    onclick: () => act({ do: "drop", key: chip.key }),
  };
  const element = h(
    `span.chip.split.${colourClass(chip)}`,
    { "data-kind": chip.kind, "data-marks": canMark(chip) && chip.key },
    canMark(chip) && markButton(name, place),
    words,
    h("button", drop, icon("close")),
  );
  element.classList.toggle("earlier", chip.is_earlier);
  element.classList.toggle("latest", chip.is_latest);
  return element;
}

// For a phone, which has no side panel to hold this button.
function lookAlikesChip({ reference, pins }) {
  if (!reference?.image || pins.length > 0) return null;
  const attributes = {
    "aria-label": "Pin the reference's six look-alikes",
    "data-key": "six-of-reference",
    onclick: () => pinLookAlikes(reference),
  };
  return h("span.chip.split.plain.narrow-only", {}, h("button", attributes, icon("six")));
}

function introduction({ chips, reference, pins }) {
  if (pins.length > 0) return null;
  if (chips.length > 0) return h("span.fine.wide-only", {}, "Looking for");
  return reference && h("span.fine", {}, "These look like the reference.");
}

export function goalRow(view) {
  const isWritingPair = address.writing && address.tab === "compare" && view.pins.length > 0;
  if (isWritingPair) return null;
  const chips =
    view.chips.length > 0 &&
    h(
      "div.row",
      { id: "goal", role: "group", "aria-label": "Looking for" },
      view.chips.map(chipElement),
    );
  const setAsideNote =
    view.has_set_aside &&
    h("span.fine", { id: "set-aside" }, "What you said earlier is set aside while pinned.");
  const tools = [pointingChip(), lookAlikesChip(view)].filter(Boolean);
  if (!chips && !setAsideNote && tools.length === 0) return null;
  return h(
    "div.counting",
    {},
    h("div.row.chips", {}, introduction(view), chips, setAsideNote),
    h("div.row.chip-tools", {}, tools),
  );
}

// On a phone the row scrolls, and what was just said must not be left beyond its edge.
export function scrollToLatestChip() {
  const row = $("hints").querySelector(".chips");
  const chip = [...$("hints").querySelectorAll("#goal .latest")].at(-1);
  if (!chip) return;
  row.scrollLeft = chip.getBoundingClientRect().right - row.getBoundingClientRect().right + 24;
}
