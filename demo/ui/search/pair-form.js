// Writing a pair with all the pinned pictures in view, as the paper's writers did.

import { h } from "../common/dom.js";
import { changePairs } from "./saved-pairs.js";
import { state } from "./state.js";
import { thumbnail } from "./tiles.js";

// Kept between renders, so that a search does not wipe a half-written sentence.
const sentence = h("input.field", { name: "sentence", required: true, autocomplete: "off", "aria-label": "The pair's sentence", placeholder: "A sentence that leads to that target alone" });
let form = null;
let builtFor = "";

function choices(name, label, pictures, chosen) {
  return h("fieldset.choices", {}, h("legend.fine", {}, label),
    pictures.map((picture) => h("label", {},
      h("input", { type: "radio", name, value: picture.id, required: true, checked: picture.id === chosen }),
      thumbnail(picture))));
}

function build(pins, reference) {
  const pinned = pins.map((each) => each.id);
  const onsubmit = (event) => {
    event.preventDefault();
    const pair = Object.fromEntries(new FormData(event.target));
    changePairs("", { json: { ...pair, members: [...new Set([...pinned, pair.reference])] } }, () => {
      if (sentence.value === pair.sentence) sentence.value = "";
    });
  };
  const references = !reference || pinned.includes(reference.id) ? pins : [reference, ...pins];
  return references.length > 1 && h("form.card.column", { id: "writing", onsubmit },
    h("h2", {}, "Write a pair"),
    choices("reference", "Reference", references, reference?.id),
    choices("target", "Target", pins),
    sentence,
    h("div", {}, h("button.button.primary", {}, "Save the pair")));
}

// Built anew when the reference changes, since a target is chosen with a reference in mind.
export function writingPanel() {
  const { pins, reference } = state.view;
  const own = reference?.upload || reference?.missing ? null : reference;
  const key = JSON.stringify([own?.id, pins.map((each) => each.id)]);
  if (key !== builtFor) [form, builtFor] = [build(pins, own), key];
  return form;
}
