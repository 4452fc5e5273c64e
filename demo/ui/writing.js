// Writing a pair with all the pinned pictures in view, as the paper's writers did.

import { button, counted, fill, h, icon, toast } from "./dom.js";
import { ask, download } from "./net.js";
import { headers, state } from "./state.js";
import { thumbnail } from "./tiles.js";

// Kept between renders, so that a search does not wipe a half-written sentence.
let panel = null;
let panelPins = "";

const complain = (error) => toast(error.message);

function choices(name, label, pins, chosen) {
  return h("fieldset.choices", {}, h("legend.fine", {}, label),
    pins.map((picture) => h("label", {},
      h("input", { type: "radio", name, value: picture.id, required: true, checked: picture.id === chosen }),
      thumbnail(picture))));
}

function build(pins) {
  const list = h("div.column");
  const show = ({ count, latest }) => fill(list, count > 0 && [
    h("div.row.spread", {}, h("h3", {}, `${counted(count, "pair")} saved`),
      button("Export in CIRR's format", () => download("api/pairs/export", "pairs.zip", { headers }).catch(complain))),
    latest.map(({ id, reference, sentence, target }) => h("div.saved", {},
      thumbnail(reference), h("span", {}, sentence), thumbnail(target),
      h("button", { type: "button", "aria-label": `Delete the pair “${sentence}”`, onclick: () => ask(`api/pairs/${id}`, { headers, method: "DELETE" }).then(show, complain) }, icon("close")))),
  ]);
  const onsubmit = (event) => {
    event.preventDefault();
    const json = { ...Object.fromEntries(new FormData(form)), members: pins.map((each) => each.id) };
    ask("api/pairs", { headers, json }).then((saved) => {
      form.elements.sentence.value = "";
      show(saved);
    }, complain);
  };
  const form = h("form.card.column", { id: "writing", onsubmit },
    h("h2", {}, "Write a pair"),
    choices("reference", "Reference", pins, state.view.reference?.id),
    choices("target", "Target", pins),
    h("input.field", { name: "sentence", required: true, autocomplete: "off", "aria-label": "The pair's sentence", placeholder: "A sentence that leads to that target alone" }),
    h("div", {}, h("button.button.primary", {}, "Save the pair")),
    list);
  ask("api/pairs", { headers }).then(show, complain);
  return form;
}

export function writingPanel() {
  const { pins } = state.view;
  const key = JSON.stringify(pins.map((each) => each.id));
  if (key !== panelPins) [panel, panelPins] = [build(pins), key];
  return pins.length > 1 && panel;
}
