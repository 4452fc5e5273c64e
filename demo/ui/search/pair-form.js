// Writing a pair on Compare's large pictures, with all of them in view, as the paper's writers did.

import { pick } from "./dialogue.js";
import { button, h, toast } from "../common/dom.js";
import { lifetimeNote } from "./lifetime.js";
import { changePairs } from "./saved-pairs.js";
import { go, keep, keepAndRender, own, state } from "./state.js";

// A target is chosen with a reference in mind, so it lapses when the reference changes.
export const isTargetOfDraft = ({ id }) => id === own.pair.target && own.pair.reference === state.view.reference?.id;

export const choosingTarget = ({ id }) => ({
  title: `Make ${id} the target`,
  onclick: () => keepAndRender({ pair: { ...own.pair, reference: state.view.reference?.id, target: id } }),
});

export const pairRole = ({ id }) => h("p.standing", {},
  h("button.link", { "aria-label": `Use as reference: ${id}`, "data-key": `refer ${id}`, onclick: () => pick(id) }, "Use as reference"));

// One element for good, so that a render does not move the caret.
const field = h("input.field", {
  required: true, autocomplete: "off", "aria-label": "The pair's sentence", placeholder: "A sentence that leads to it alone",
  oninput: () => keep({ pair: { ...own.pair, sentence: field.value } }),
});

function save(event) {
  event.preventDefault();
  const [{ pins, reference }, { target, sentence }] = [state.view, own.pair];
  const members = [...new Set([...pins.map(({ id }) => id), reference.id])];
  changePairs("", { json: { members, reference: reference.id, target, sentence } }, () => {
    toast("The pair is saved. It is listed below the pictures.");
    if (own.pair.sentence === sentence) keepAndRender({ pair: { target: "", sentence: "" } });
  });
}

export function pairForm() {
  const { pins, reference } = state.view;
  const hasReference = Boolean(reference?.image) && !reference.upload;
  const hasTarget = hasReference && pins.some(isTargetOfDraft);
  if (field.value !== own.pair.sentence) field.value = own.pair.sentence;
  return h("form.column", { id: "writing", onsubmit: save },
    h("h2", {}, "Write a pair"),
    h("p.fine", {}, !hasReference ? "First press “Use as reference” under one of the pictures."
      : hasTarget ? "Say how the target differs from the reference." : "Click the picture that is to be the target."),
    field,
    lifetimeNote("pairs", "Export them to keep them."),
    h("div.row", {}, h("button.button.small.primary", { disabled: !hasTarget, "data-key": "save-pair" }, "Save the pair"), button("Done", () => go({ writing: "" }))));
}
