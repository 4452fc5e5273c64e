// The menu of composers, and the line that tells a researcher which one ranks.

import { button, h, option } from "../../common/dom.js";
import { openDialog } from "../../common/focus.js";
import { address } from "../host/address.js";
import { changeSettings } from "../model/dialogue.js";
import { acceptsReference, currentComposer, state } from "../model/state.js";
import { cancelSwitchToCirplant, CIRPLANT, findCirplant, trainCirplant } from "./learning.js";
import { copyToClipboard } from "./small-parts.js";

const TRAIN_OPTION = "train";
const PAPER = "https://arxiv.org/abs/2108.04024";
const OWN_APP = `import gradio as gr
from PIL import Image

from cirplant_core import Collection
from cirplant_demo import DialogueSearch


def show(event: gr.SelectData):
    return Image.open(search.collection.path(event.value))


with gr.Blocks(fill_width=True) as app:
    search = DialogueSearch(Collection.open("sample"))
    search.select(show, outputs=gr.Image(label="Picked"))

app.launch()
`;

function composerOption(composer) {
  const { settings, reference } = state.view;
  const isPartlyTrained = composer.key === CIRPLANT && state.collection.trainable;
  const title = isPartlyTrained ? `${composer.title} (partly trained)` : composer.title;
  const element = option(composer.key, title, settings.composer);
  element.disabled = !acceptsReference(composer, reference);
  return element;
}

export function composerOptions() {
  return state.collection.composers.map(composerOption);
}

export function trainingOption() {
  const { collection } = state;
  if (!collection.trainable || findCirplant(collection)) return null;
  return option(
    TRAIN_OPTION,
    collection.training ? "CIRPLANT (training…)" : "CIRPLANT (train it now)",
  );
}

// Handles a change in a menu of these options.
export function chooseComposer({ target: menu }) {
  const composer = menu.value;
  if (composer === TRAIN_OPTION) {
    menu.value = state.view.settings.composer; // That one ranks until CIRPLANT can.
    trainCirplant();
    return;
  }
  cancelSwitchToCirplant();
  // Compare does not set a composer beside itself.
  changeSettings({ composer }, composer === address.beside ? { beside: "" } : {});
}

function showOwnApp() {
  const copy = () => copyToClipboard(OWN_APP, { title: "Code", confirmation: "Code copied." });
  const buttons = [button("Close", () => dialog.close()), button("Copy", copy, "small.primary")];
  const content = h(
    "div.column",
    {},
    h("h2", { id: "own-app-title" }, "Use this in your own app"),
    h("p", {}, "This page is a Gradio component. For your own pictures, open their folder."),
    h("pre", { tabindex: 0 }, OWN_APP),
    h("div.row.push", {}, buttons),
  );
  const dialog = h("dialog.sheet.own-app", { "aria-labelledby": "own-app-title" }, content);
  openDialog(dialog);
}

// A composer is a setting of a dialogue, so until one has begun this only names the default.
function nameOrMenu() {
  const { title, description } = currentComposer();
  if (!state.view) return h("strong", { title: description }, title);
  const attributes = {
    title: description,
    "aria-label": "Ranked by",
    "data-key": "ranked-by",
    onchange: chooseComposer,
  };
  return h("select", attributes, composerOptions());
}

// Someone who searches their own photos has no use for these words.
export function composerLine() {
  if (!state.collection.is_demo || address.writing) return null;
  const ownAppLink = { "data-key": "own-app", onclick: showOwnApp };
  return h(
    "p.fine.row",
    { id: "composer-line" },
    h("span", {}, "Ranked by ", nameOrMenu()),
    h("a", { href: PAPER, target: "_blank", rel: "noopener noreferrer" }, "The paper"),
    h("button.link", ownAppLink, "Use this in your own app"),
  );
}
