// The side panel: the reference, the settings and sharing.

import { $, button, fill, fillOrHide, h, icon, option, toastError } from "../../common/dom.js";
import { latestOnly } from "../../common/ordering.js";
import { address, linkTo } from "../host/address.js";
import * as server from "../host/server.js";
import { changeSettings, pinLookAlikes } from "../model/dialogue.js";
import { enlarge } from "../model/navigation.js";
import { state } from "../model/state.js";
import { chooseComposer, composerOptions, trainingOption } from "../widgets/composers.js";
import { renderDatasetSentences } from "../widgets/dataset.js";
import { learningOffer, resultsAwaitCloserLook, trainingTime } from "../widgets/learning.js";
import { canPoint, draggableReference } from "../widgets/pointing.js";
import { copyToClipboard, foldersDownTo } from "../widgets/small-parts.js";
import { thumbnail } from "../widgets/tiles.js";
import { renderTrail } from "./trail.js";

const trainingNote = h("p.fine", { id: "training-time", hidden: true });
const listSubfolders = latestOnly(server.listSubfolders);
let drawnFoldersKey = null;
let drawnReferenceKey = "";

function enlargeButton(tagAndClasses, reference, image) {
  const attributes = {
    type: "button",
    title: "Enlarge the reference",
    "data-key": tagAndClasses,
    onclick: () => enlarge(reference),
  };
  return h(tagAndClasses, attributes, image);
}

// The small copy of the reference inside the sentence box.
function renderMiniReference(reference) {
  if (!reference || reference.missing) {
    fill($("mini"));
    return;
  }
  const image = thumbnail(reference, `Reference: ${reference.id}`);
  fill($("mini"), enlargeButton("button", reference, image));
}

function referencePicture(reference) {
  if (!reference) return h("p.blank", {}, "Words alone. Pick a result to go on from it.");
  if (reference.missing) return h("p.blank", {}, `${reference.id} is missing`);
  const image = canPoint() ? draggableReference(reference) : thumbnail(reference);
  return enlargeButton("button.picture", reference, image);
}

function renderReference({ reference, pins }) {
  const key = JSON.stringify([reference, pins.length, canPoint()]);
  if (key === drawnReferenceKey) return; // Drawing it again would break off a drag.
  drawnReferenceKey = key;
  const dragHint = canPoint() && h("span.fine", { id: "drag-hint" }, "Drag to point at a part");
  const canPin = reference && !reference.missing && pins.length === 0;
  fill(
    $("reference"),
    h("div.row.spread", {}, h("h3", {}, "Reference"), dragHint),
    referencePicture(reference),
    canPin && button([icon("six"), "Pin its six look-alikes"], () => pinLookAlikes(reference)),
  );
}

// The menu holds the chosen folder, those above it and those just below: never a whole tree.
async function renderFolderMenu(chosenFolder) {
  const key = `${chosenFolder} ${state.collection.revision}`;
  if (key === drawnFoldersKey) return;
  drawnFoldersKey = key;
  const subfolders = await listSubfolders(chosenFolder).catch(() => []);
  const folders = [...foldersDownTo(chosenFolder), ...subfolders];
  const options = folders.map((folder) => option(folder, folder, chosenFolder));
  fill($("folder"), option("", "All folders", chosenFolder), options);
  $("folder-field").hidden = folders.length === 0;
}

// The estimate can take the server seconds, so it is asked for only once Settings are open.
function renderTrainingNote() {
  const { trainable, training } = state.collection;
  const isOffered = trainable && !training && $("settings").open;
  const wording = (time) => `Training CIRPLANT takes ${time} here.`;
  fillOrHide(trainingNote, isOffered && trainingTime(wording));
}

function renderSettings({ settings, reference }) {
  const { collection } = state;
  const composer = collection.composers.find(({ key }) => key === settings.composer);
  fill($("composer"), composerOptions(), trainingOption());
  renderTrainingNote();
  fillOrHide($("learning"), !resultsAwaitCloserLook() && learningOffer());
  $("composer-about").textContent = composer?.description ?? "";
  $("weight-field").hidden = !composer?.weighs || !reference;
  $("weight").value = settings.weight;
  $("memory").checked = settings.memory;
  renderFolderMenu(settings.folder);
}

export function renderSidePanel() {
  const { view } = state;
  renderMiniReference(view?.reference);
  if (!view) return;
  renderReference(view);
  renderTrail(view);
  renderDatasetSentences();
  renderSettings(view);
}

// The link is to a copy, so whatever was taken back, or is said or uploaded later, stays private.
async function copyLink() {
  const { tab, beside } = address;
  const snapshot = await server.snapshotDialogue(state.view);
  await copyToClipboard(linkTo({ d: snapshot.id, tab, beside }), {
    title: "Link",
    confirmation: "Link copied. It shows these turns, and nothing that you took back or add later.",
  });
}

export function listenToSidePanel() {
  $("weight").onchange = () => changeSettings({ weight: Number($("weight").value) });
  $("memory").onchange = () => changeSettings({ memory: $("memory").checked });
  $("folder").onchange = () => changeSettings({ folder: $("folder").value });
  $("composer").onchange = chooseComposer;
  $("composer-about").after(trainingNote);
  $("settings").ontoggle = renderTrainingNote;
  const exportDialogue = () => server.downloadDialogue(state.view).catch(toastError);
  fill(
    $("sharing"),
    button([icon("link"), "Copy link"], () => copyLink().catch(toastError)),
    button([icon("download"), "Export JSON"], exportDialogue),
  );
}
