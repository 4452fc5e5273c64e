// The side panel: the reference, the trail and the settings.

import { $, button, fill, fillOrHide, h, icon, option, toast } from "../common/dom.js";
import { askToLearn, CIRPLANT, cirplantIn, isPaused, learningOffer, stopAwaitingCirplant } from "./learn-offer.js";
import { ask, latest, query } from "../common/net.js";
import { canPoint, draggableReference } from "./box-selection.js";
import { act, actAndShow, pinAround, post, showingSentence, startOver, state, suits } from "./state.js";
import { showLarge, thumbnail } from "./tiles.js";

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

// An impatient click may be queued behind the one that reached the end.
const undoOrRedo = (name) => showingSentence(() => (state.view[`can_${name}`] ? post(state.view, { do: name }) : state.view));

function renderTrail({ trail, branches, can_undo, can_redo }) {
  const stop = (step, picture, text, current) => h("li", {},
    h("button", { "aria-current": current && "step", title: "Go to this turn", "data-key": `step ${step}`, onclick: () => actAndShow({ do: "go", number: step }) },
      thumbnail(picture), text));
  const words = (sentence, last, tapped) =>
    sentence ? h(tapped ? "span.tapped" : "span", {}, sentence) : h("span.soft", {}, sentence === null && last ? "What should differ?" : "by the picture alone");
  const move = (name, label, possible) =>
    h("button.button.small", { "aria-label": label, "data-key": `history ${name}`, "data-repeats": true, disabled: !possible, onclick: () => undoOrRedo(name) },
      icon(name), h("span", {}, label));
  const list = h("ol.trail", { id: "turns" }, trail.map(({ step, picture, sentence, tapped }, number) =>
    stop(step, picture, words(sentence, number === trail.length - 1, tapped), number === trail.length - 1)));
  fill($("trail"),
    h("h3", {}, "Trail"), list,
    h("div.row.history", {}, move("undo", "Undo", can_undo), move("redo", "Redo", can_redo), button("Start over", startOver)));
  $("branches").hidden = !branches.length;
  fill($("branch-count"), `Other branches (${branches.length})`);
  fill($("branch-list"), branches.map(({ step, picture, sentences }) => stop(step, picture, words(sentences.join(" → ")))));
  list.scrollLeft = list.scrollWidth;
}

// The menu holds the chosen folder, those above it and those just below: never a whole tree.
async function renderFolders(folder) {
  const key = `${folder} ${state.info.count}`;
  if (key === listedFolder) return;
  listedFolder = key;
  const below = await subfolders(folder).catch(() => []);
  const above = folder ? folder.split("/").map((_, depth, parts) => parts.slice(0, depth + 1).join("/")) : [];
  fill($("folder"), option("", "All folders", folder), [...above, ...below].map((each) => option(each, each, folder)));
  $("folder-field").hidden = !folder && !below.length;
}

// Then the offer to carry on belongs with the results, not in the settings.
export const ranksWhilePaused = () => isPaused(state.info) && state.view.settings.composer === CIRPLANT;

function renderSettings() {
  const { settings, id, step, reference } = state.view;
  const { composers, trainable, training, sample } = state.info;
  const current = composers.find(({ key }) => key === settings.composer);
  const titleOf = ({ key, title }) => (key === CIRPLANT && trainable && sample ? `${title} (partly trained)` : title);
  const [offered, underWay] = sample ? ["train it now", "training…"] : ["take a closer look…", "getting ready…"];
  fill($("composer"),
    composers.map((each) => Object.assign(option(each.key, titleOf(each), settings.composer), { disabled: !suits(each, reference) })),
    trainable && !cirplantIn(state.info) && option(TRAIN, `CIRPLANT (${training ? underWay : offered})`));
  fillOrHide($("learning"), !ranksWhilePaused() && learningOffer());
  $("composer-about").textContent = current?.description ?? "";
  $("weight-field").hidden = !current?.weighs || !reference;
  $("weight").value = settings.weight;
  $("memory").checked = settings.memory;
  $("export").href = `api/dialogues/${id}/export${query({ step })}`;
  renderFolders(settings.folder);
}

export function renderSide() {
  if (!state.view) return fill($("mini"));
  renderReference(state.view);
  renderTrail(state.view);
  renderSettings();
}

const set = (settings) => act({ do: "set", settings });

export function listenToSettings() {
  $("settings").open = matchMedia("(min-width: 801px)").matches;
  $("weight").onchange = ({ target }) => set({ weight: Number(target.value) });
  $("memory").onchange = ({ target }) => set({ memory: target.checked });
  $("folder").onchange = ({ target }) => set({ folder: target.value });
  $("composer").onchange = ({ target }) => {
    if (target.value === TRAIN) {
      target.value = state.view.settings.composer; // That one ranks until CIRPLANT can.
      return askToLearn();
    }
    if (target.value === state.beside) state.beside = "";
    stopAwaitingCirplant();
    set({ composer: target.value });
  };
  $("copy-link").onclick = async () => {
    try {
      await navigator.clipboard.writeText(location.href);
      toast("Link copied. Whoever has it sees this dialogue, and can go on in a copy.");
    } catch {
      toast(`The link is ${location.href}`);
    }
  };
}
