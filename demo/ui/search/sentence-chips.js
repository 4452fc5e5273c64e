// What the sentence was taken to mean, as chips that the person can correct.

import { change, post } from "./dialogue.js";
import { button, h, icon } from "../common/dom.js";
import { openDialog } from "../common/focus.js";
import { state } from "./state.js";

const ROLES = {
  change: { name: "Want", lead: "", meaning: "Should be in the results." },
  keep: { name: "Keep", lead: "keep", meaning: "Should stay as it is in the reference." },
  remove: { name: "Leave out", lead: "no", meaning: "Should not be in the results." },
  replace: { name: "Swap out", lead: "instead of", meaning: "Should give way to something else that you asked for." },
};
const MARGIN = 12;

const labelOf = ({ role, text }) => `${ROLES[role].lead} ${text}`.trim();
const isSame = (one, other) => one.role === other.role && one.text === other.text;

// The reader takes this form literally. A semicolon in a text could start another part.
const speltOut = (parts) => parts.map(({ role, text }) => `${role}: ${text.replace(/[;；]/g, ",")}`).join("; ");

// `corrected` takes the part's place. With none, the part is dropped.
function correct(part, corrected) {
  return change(() => {
    // The parts as they are when this is sent, so that two quick corrections both hold.
    const parts = state.view?.understood ?? [];
    const place = parts.findIndex((each) => isSame(each, part));
    return place < 0 ? state.view : post(state.view, { do: "say", text: speltOut(parts.with(place, corrected).filter(Boolean)) });
  });
}

function openEditor(part, chip, removable) {
  const meaning = h("p.fine", {}, ROLES[part.role].meaning);
  const text = h("input.field", { value: part.text, required: !removable, pattern: !removable && ".*\\S.*", autofocus: true, autocomplete: "off", enterkeyhint: "done", "aria-label": "Its words" });
  const roles = h("div.roles", { role: "radiogroup", "aria-label": "Its role", onchange: ({ target }) => (meaning.textContent = ROLES[target.value].meaning) },
    Object.keys(ROLES).map((role) => h("label", {}, h("input", { type: "radio", name: "role", value: role, checked: role === part.role }), h("span", {}, ROLES[role].name))));
  const onsubmit = (event) => {
    event.preventDefault();
    const corrected = { role: roles.querySelector(":checked").value, text: text.value.trim() };
    dialog.close();
    if (!isSame(corrected, part)) correct(part, corrected.text ? corrected : null);
  };
  const dialog = h("dialog.sheet.editor", { "aria-label": `Correct “${labelOf(part)}”` },
    h("form.column", { onsubmit }, roles, meaning, text,
      h("div.row.push", {}, button("Cancel", () => dialog.close()), h("button.button.small.primary", {}, "Apply"))));
  const { left, bottom } = chip.getBoundingClientRect();
  openDialog(dialog);
  text.select();
  const within = (place, room) => `${Math.max(MARGIN, Math.min(place, room - MARGIN))}px`;
  dialog.style.left = within(left, innerWidth - dialog.offsetWidth);
  dialog.style.top = within(bottom + 6, innerHeight - dialog.offsetHeight);
}

export function understoodChips({ understood, reference }) {
  const removable = Boolean(reference) || understood.length > 1; // Something must be left to search by.
  const chip = (part, place) => h(`span.chip.split.${part.role}`, {},
    h("button", { title: "Correct this", "aria-label": `Correct “${labelOf(part)}”`, "data-key": `part ${place}`, onclick: ({ currentTarget }) => openEditor(part, currentTarget, removable) },
      h("span", {}, ROLES[part.role].lead && h("b", {}, `${ROLES[part.role].lead} `), part.text)),
    removable && h("button", { title: "Drop this", "aria-label": `Drop “${labelOf(part)}”`, "data-key": `part drop ${place}`, onclick: () => correct(part, null) }, icon("close")));
  return understood.length > 0 && h("div.row", { id: "understood", role: "group", "aria-label": "This sentence" }, understood.map(chip));
}
