// The side panel: the reference, the settings and sharing.

import { at, linkTo } from "./address.js";
import { canPoint, draggableReference } from "./box-selection.js";
import { copy } from "./copying.js";
import { offerList } from "./dataset.js";
import { act, pinAround } from "./dialogue.js";
import { $, button, fill, fillOrHide, h, icon, option, toast } from "../common/dom.js";
import { CIRPLANT, cirplantIn, isPaused, learningOffer, stopAwaitingCirplant, trainCirplant } from "./learn-offer.js";
import { ask, download, latest, query } from "../common/net.js";
import { headers, state, suits } from "./state.js";
import { showLarge, thumbnail } from "./tiles.js";
import { renderTrail } from "./trail.js";

const TRAIN = "train";
let listedFolder = null;
let drawnReference = "";
const subfolders = latest((folder) => ask(`api/folders${query({ folder })}`));

function renderReference({ reference, pins }) {
  const shown = reference && !reference.missing;
  const enlargeButton = (kind, picture) =>
    h(kind, { type: "button", title: "Enlarge the reference", "data-key": kind, onclick: () => showLarge(reference) }, picture);
  fill($("mini"), shown && enlargeButton("button", thumbnail(reference, `Reference: ${reference.id}`)));
  // Drawing it again would break off a drag.
  const key = JSON.stringify([reference, pins.length, canPoint()]);
  if (key === drawnReference) return;
  drawnReference = key;
  fill($("reference"),
    h("div.row.spread", {}, h("h3", {}, "Reference"), canPoint() && h("span.fine", { id: "drag-hint" }, "Drag to point at a part")),
    shown
      ? enlargeButton("button.picture", canPoint() ? draggableReference(reference) : thumbnail(reference))
      : h("p.blank", {}, reference ? `${reference.id} is missing` : "Words alone. Pick a result to go on from it."),
    shown && !reference.upload && !pins.length &&
      button([icon("six"), "Pin its six look-alikes"], () => pinAround(reference.id)));
}

// The menu holds the chosen folder, those above it and those just below: never a whole tree.
async function renderFolders(folder) {
  const key = `${folder} ${state.info.revision}`;
  if (key === listedFolder) return;
  listedFolder = key;
  const below = await subfolders(folder).catch(() => []);
  const above = folder ? folder.split("/").map((_, depth, parts) => parts.slice(0, depth + 1).join("/")) : [];
  fill($("folder"), option("", "All folders", folder), [...above, ...below].map((each) => option(each, each, folder)));
  $("folder-field").hidden = !folder && !below.length;
}

// Then the offer to carry on belongs with the results, not in the settings.
export const ranksWhilePaused = () => isPaused(state.info) && state.view.settings.composer === "relative";

function renderSettings() {
  const { settings, reference } = state.view;
  const { composers, trainable, training } = state.info;
  const current = composers.find(({ key }) => key === settings.composer);
  const titleOf = ({ key, title }) => (key === CIRPLANT && trainable ? `${title} (partly trained)` : title);
  fill($("composer"),
    composers.map((each) => Object.assign(option(each.key, titleOf(each), settings.composer), { disabled: !suits(each, reference) })),
    trainable && !cirplantIn(state.info) && option(TRAIN, `CIRPLANT (${training ? "training…" : "train it now"})`));
  fillOrHide($("learning"), !ranksWhilePaused() && learningOffer());
  $("composer-about").textContent = current?.description ?? "";
  $("weight-field").hidden = !current?.weighs || !reference;
  $("weight").value = settings.weight;
  $("memory").checked = settings.memory;
  renderFolders(settings.folder);
}

export function renderSide() {
  if (!state.view) return fill($("mini"));
  renderReference(state.view);
  renderTrail(state.view);
  fillOrHide($("offers"), offerList());
  renderSettings();
}

const set = (settings) => act({ do: "set", settings });

// The link is to a copy, so whatever was taken back, or is said or uploaded afterwards, stays private.
async function copyLink() {
  const [{ id, step, version }, { tab, beside }] = [state.view, at];
  const snapshot = await ask(`api/dialogues/${id}/snapshots${query({ step, version })}`, { headers, method: "POST" });
  await copy(linkTo({ d: snapshot.id, tab, beside }), "Link", "Link copied. It shows these turns, and nothing that you took back or add later.");
}

function exportDialogue() {
  const { id, step, version } = state.view;
  return download(`api/dialogues/${id}/export${query({ step, version })}`, "dialogue.json", { headers });
}

export function listenToSettings() {
  $("weight").onchange = ({ target }) => set({ weight: Number(target.value) });
  $("memory").onchange = ({ target }) => set({ memory: target.checked });
  $("folder").onchange = ({ target }) => set({ folder: target.value });
  $("composer").onchange = ({ target }) => {
    if (target.value === TRAIN) {
      target.value = state.view.settings.composer; // That one ranks until CIRPLANT can.
      return trainCirplant();
    }
    stopAwaitingCirplant();
    act({ do: "set", settings: { composer: target.value } }, target.value === at.beside ? { beside: "" } : {});
  };
  const orToast = (work) => () => work().catch((error) => toast(error.message));
  fill($("sharing"), button([icon("link"), "Copy link"], orToast(copyLink)), button([icon("download"), "Export JSON"], orToast(exportDialogue)));
}
