// The small dialog in which a wish gets other words or another role.

import { act } from "./dialogue.js";
import { button, h } from "../common/dom.js";
import { openDialog } from "../common/focus.js";

const ROLES = {
  change: { name: "Want", meaning: "Should be in the results." },
  keep: { name: "Keep", meaning: "Should stay as it is in the reference." },
  remove: { name: "Leave out", meaning: "Should not be in the results." },
  replace: { name: "Swap out", meaning: "Should give way to something else that you asked for." },
};
const MARGIN = 12;

export function openEditor(chip, anchor) {
  const role = chip.role in ROLES ? chip.role : "change";
  const meaning = h("p.fine", {}, ROLES[role].meaning);
  const text = h("input.field", { value: chip.text, autofocus: true, autocomplete: "off", enterkeyhint: "done", "aria-label": "Its words" });
  const choice = (value) =>
    h("label", {}, h("input", { type: "radio", name: "role", value, checked: value === role }), h("span", {}, ROLES[value].name));
  const onchange = ({ target }) => (meaning.textContent = ROLES[target.value].meaning);
  const roles = h("div.roles", { role: "radiogroup", "aria-label": "Its role", onchange }, Object.keys(ROLES).map(choice));
  const onsubmit = (event) => {
    event.preventDefault();
    const edited = { role: roles.querySelector(":checked").value, text: text.value.trim() };
    dialog.close();
    if (edited.role !== role || edited.text !== chip.text) act({ do: "edit", key: chip.key, ...edited });
  };
  const dialog = h("dialog.sheet.editor", { "aria-label": `Correct “${chip.lead}${chip.text}”` },
    h("form.column", { onsubmit }, roles, meaning, text,
      h("div.row.push", {}, button("Cancel", () => dialog.close()), h("button.button.small.primary", {}, "Apply"))));
  const { left, bottom } = anchor.getBoundingClientRect();
  openDialog(dialog);
  text.select();
  const within = (place, room) => `${Math.max(MARGIN, Math.min(place, room - MARGIN))}px`;
  dialog.style.left = within(left, innerWidth - dialog.offsetWidth);
  dialog.style.top = within(bottom + 6, innerHeight - dialog.offsetHeight);
}
