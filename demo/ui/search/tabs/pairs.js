// Pairs that the person writes on the Compare tab: the form, and the list of those saved.
// A pair is written with all the pinned pictures in view, as the paper's writers did.

import { $, button, counted, fillOrHide, h, icon, toast, toastError } from "../../common/dom.js";
import { renderAndKeepFocus } from "../../common/focus.js";
import { taskQueue } from "../../common/ordering.js";
import * as server from "../host/server.js";
import { pick } from "../model/dialogue.js";
import { navigate } from "../model/navigation.js";
import { session, state, updateSession, updateSessionAndRender } from "../model/state.js";
import { lifetimeNote } from "../widgets/small-parts.js";
import { thumbnail } from "../widgets/tiles.js";

const PAGE_SIZE = 20;

function pairsLifetimeNote() {
  return lifetimeNote("pairs", "Export them to keep them.");
}

// The form

// One element for good, so that a render does not move the caret.
const sentenceField = h("input.field", {
  id: "pair-sentence",
  required: true,
  autocomplete: "off",
  "aria-label": "The pair's sentence",
  placeholder: "A sentence that leads to it alone",
  oninput: () => updateSession({ pair: { ...session.pair, sentence: sentenceField.value } }),
});

// A target is chosen with a reference in mind, so it lapses when the reference changes.
export function isChosenTarget(picture) {
  const { target, reference } = session.pair;
  return picture.id === target && reference === state.view.reference?.id;
}

export function chooseTargetAction({ id }) {
  function onclick() {
    const pair = { ...session.pair, reference: state.view.reference?.id, target: id };
    updateSessionAndRender({ pair });
    sentenceField.focus({ preventScroll: true });
  }
  return { title: `Make ${id} the target`, onclick };
}

export function useAsReferenceLink({ id }) {
  const attributes = {
    "aria-label": `Use as reference: ${id}`,
    "data-key": `refer ${id}`,
    onclick: () => pick(id),
  };
  return h("p.standing", {}, h("button.link", attributes, "Use as reference"));
}

function savePair(event) {
  event.preventDefault();
  const { pins, reference } = state.view;
  const { target, sentence } = session.pair;
  const members = [...new Set([...pins.map(({ id }) => id), reference.id])];
  const pair = { members, reference: reference.id, target, sentence };
  updateList(async () => {
    const listing = await server.savePair(pair, shownCount);
    toast("The pair is saved. It is listed below the pictures.");
    const hasBegunAnother = session.pair.sentence !== sentence;
    if (!hasBegunAnother) updateSessionAndRender({ pair: { target: "", sentence: "" } });
    return listing;
  });
}

export async function startWritingPair() {
  await navigate({ writing: 1 });
  $("writing")?.scrollIntoView({ block: "nearest" });
}

function nextInstruction(hasReference, hasTarget) {
  if (!hasReference) return "First press “Use as reference” under one of the pictures.";
  if (!hasTarget) return "Click the picture that is to be the target.";
  return "Say how the target differs from the reference.";
}

export function pairForm() {
  const { pins, reference } = state.view;
  const hasReference = Boolean(reference?.image) && !reference.upload;
  const hasTarget = hasReference && pins.some(isChosenTarget);
  if (sentenceField.value !== session.pair.sentence) sentenceField.value = session.pair.sentence;
  const saveButton = h(
    "button.button.small.primary",
    { disabled: !hasTarget, "data-key": "save-pair" },
    "Save the pair",
  );
  const doneButton = button("Done", () => navigate({ writing: "" }));
  return h(
    "form.column",
    { id: "writing", onsubmit: savePair },
    h("h2", {}, "Write a pair"),
    h("p.fine", {}, nextInstruction(hasReference, hasTarget)),
    sentenceField,
    pairsLifetimeNote(),
    h("div.row", {}, saveButton, doneButton),
  );
}

// The list

const panel = h("section.card.column", { id: "saved", tabindex: -1, hidden: true });
const deletedPairs = new Map(); // By id. Each keeps its row, with Undo in it.
const enqueue = taskQueue();
let shownCount = PAGE_SIZE;

// Queues `request`, and draws the listing that it returns.
function updateList(request) {
  enqueue(async () => {
    try {
      const listing = await request();
      renderAndKeepFocus(() => renderList(listing), panel);
    } catch (error) {
      toastError(error);
    }
  });
}

function loadList() {
  updateList(() => server.listPairs(shownCount));
}

function showOlderPairs() {
  shownCount += PAGE_SIZE;
  loadList();
}

function deletePair(pair) {
  updateList(async () => {
    const listing = await server.deletePair(pair.id, shownCount);
    deletedPairs.set(pair.id, pair);
    return listing;
  });
}

function restorePair(pair) {
  updateList(async () => {
    const listing = await server.restorePair(pair.id, shownCount);
    deletedPairs.delete(pair.id);
    return listing;
  });
}

async function exportPairs() {
  const notice = await server.downloadPairs().catch(toastError);
  if (notice) toast(notice);
}

function deletedRow(pair) {
  const attributes = {
    "aria-label": `Undo deleting “${pair.sentence}”`,
    "data-key": `pair ${pair.id}`,
    onclick: () => restorePair(pair),
  };
  return h(
    "div.deleted",
    {},
    h("button.button.small", attributes, icon("undo"), "Undo"),
    h("span.soft", {}, `Deleted “${pair.sentence}”`),
  );
}

function savedRow(pair) {
  const { id, reference, sentence, target } = pair;
  const missingIds = [reference, target].filter((each) => each.missing).map((each) => each.id);
  const missingNote =
    missingIds.length > 0 && h("div.fine", {}, `Missing: ${missingIds.join(", ")}`);
  const attributes = {
    "aria-label": `Delete the pair “${sentence}”`,
    "data-key": `pair ${id}`,
    onclick: () => deletePair(pair),
  };
  return h(
    "div.saved",
    {},
    thumbnail(reference),
    h("span", {}, sentence, missingNote),
    thumbnail(target),
    h("button", attributes, icon("close")),
  );
}

function renderList({ count, latest, hidden, missing }) {
  for (const { id } of latest) deletedPairs.delete(id); // Another window may have restored it.
  if (count + hidden + missing + deletedPairs.size === 0) {
    fillOrHide(panel);
    return;
  }
  const pairs = [...latest, ...deletedPairs.values()].sort((one, other) => other.id - one.id);
  const exportButton = count > 0 && button("Export in CIRR's format", exportPairs);
  fillOrHide(
    panel,
    h("div.row.spread", {}, h("h2", {}, `${counted(count, "pair")} saved`), exportButton),
    pairsLifetimeNote(),
    hidden > 0 &&
      h(
        "p.banner.warm",
        {},
        `An open study uses ${counted(hidden, "more pair")}: hidden here and left out of the export until it closes.`,
      ),
    missing > 0 &&
      h(
        "p.banner.warm",
        {},
        `${counted(missing, "more pair")} cannot be exported while a picture is missing from the collection.`,
      ),
    pairs.map((pair) => (deletedPairs.has(pair.id) ? deletedRow(pair) : savedRow(pair))),
    latest.length < count + missing && button("Show older pairs", showOlderPairs, "small.centre"),
  );
}

// For when pictures have come, gone or been renamed.
export function reloadSavedPairs() {
  if (panel.isConnected) loadList();
}

// The list is read from the server each time that it comes onto the page.
export function savedPairsPanel() {
  if (!panel.isConnected) loadList();
  return panel;
}
