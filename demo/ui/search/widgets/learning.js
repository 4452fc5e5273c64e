// Offers the two long jobs, the closer look and CIRPLANT's training, and reports when they end.

import { button, counted, fill, h, toast, toastError } from "../../common/dom.js";
import { openDialog } from "../../common/focus.js";
import * as server from "../host/server.js";
import { changeSettings } from "../model/dialogue.js";
import { acceptsReference, hooks, state } from "../model/state.js";

export const CIRPLANT = "cirplant";

// The id of the dialogue in which training was asked for. It switches to CIRPLANT when that is ready.
let waitingDialogue = null;

export function findCirplant(collection) {
  return collection.composers.find(({ key }) => key === CIRPLANT);
}

function isCloserLookPaused() {
  const { closer_look, looking } = state.collection;
  return closer_look === "paused" && !looking;
}

// Whether the results depend on a paused closer look. The offer to carry on then belongs with them.
export function resultsAwaitCloserLook() {
  return isCloserLookPaused() && state.view.settings.composer === "relative";
}

// Returns a string that changes whenever one of the two jobs starts, stops or ends.
export function learningStage(collection) {
  const { trainable, training, closer_look, looking } = collection;
  const hasCirplant = Boolean(findCirplant(collection));
  return String([trainable, Boolean(training), hasCirplant, closer_look, Boolean(looking)]);
}

export function cancelSwitchToCirplant() {
  waitingDialogue = null;
}

export async function trainCirplant() {
  const dialogue = state.view?.id;
  try {
    await server.startTraining();
    waitingDialogue = dialogue;
  } catch (error) {
    toastError(error);
  }
  hooks.checkCollection();
}

let estimate = { count: null, arrival: null, time: "" }; // For a collection of so many pictures.

// Returns an element that says `wording("about 10 minutes")`, once the server has made its estimate.
export function trainingTime(wording) {
  const { count } = state.collection;
  if (count !== estimate.count) {
    estimate = { ...estimate, count, arrival: server.estimateTraining().catch(() => "") };
  }
  const element = h("span", {}, estimate.time && wording(estimate.time));
  estimate.arrival.then((time) => {
    estimate.time = time;
    fill(element, time && wording(time));
  });
  return element;
}

async function startCloserLook() {
  await server.startCloserLook().catch(toastError);
  hooks.checkCollection();
}

// The closer look is a large download and a long job, so the person is told before it starts.
function confirmCloserLook() {
  function agree() {
    dialog.close();
    startCloserLook();
  }
  const title = `Take a closer look at ${counted(state.collection.count, "picture")}?`;
  const costs = h(
    "ul",
    {},
    h("li", {}, "It downloads ", h("strong", {}, "3.5 GB"), ", once."),
    h("li", {}, "It takes about ", h("strong", {}, "five times as long as indexing"), "."),
    h("li", {}, "You can search meanwhile. If it is stopped, what is done is kept."),
  );
  const content = h(
    "div.column",
    {},
    h("h2", { id: "learn-title" }, title),
    h(
      "p",
      {},
      "A larger model reads each one. The default composer then finds more of what you describe.",
    ),
    costs,
    h(
      "div.row.push",
      {},
      button("Not now", () => dialog.close(), "plain"),
      button("Start", agree, "primary"),
    ),
  );
  const dialog = h("dialog.sheet", { "aria-labelledby": "learn-title" }, content);
  openDialog(dialog);
}

function offerLine(reason, label, onclick) {
  const link = h("button.link", { "data-key": "learn", onclick }, label);
  return h("p.fine.learning", {}, reason, " ", link);
}

// One line that offers the most pressing job, or null.
export function learningOffer() {
  const { collection } = state;
  const canTrain = collection.trainable && !collection.training;
  if (!collection.count) return null;
  if (isCloserLookPaused())
    return offerLine("The closer look is paused.", "Carry on", startCloserLook);
  if (canTrain && findCirplant(collection))
    return offerLine("CIRPLANT is only partly trained.", "Carry on", trainCirplant);
  if (canTrain && collection.sample) {
    const time = trainingTime((words) => ` in ${words}`);
    const reason = ["The paper's model can learn this sample", time, "."];
    return offerLine(reason, "Train CIRPLANT", trainCirplant);
  }
  if (!collection.closer_look || collection.looking) return null;
  return offerLine(
    "A larger model can study these pictures for better results.",
    "Take a closer look…",
    confirmCloserLook,
  );
}

// Takes two successive descriptions of the collection, and acts on a job that ended between them.
export function handleFinishedJobs(before, now) {
  const { view } = state;
  const cirplant = findCirplant(now);
  const isReady = cirplant && !now.training;
  const isWaiting = view && view.id === waitingDialogue;
  const shouldSwitch = isReady && isWaiting && acceptsReference(cirplant, view.reference);
  const isInUse = view?.settings.composer === CIRPLANT;
  if (shouldSwitch && !isInUse) changeSettings({ composer: CIRPLANT });
  if (!now.training) waitingDialogue = null;

  if (before.closer_look && !now.closer_look) toast("The closer look is ready.");
  if (before.trainable && !now.trainable && cirplant) {
    if (shouldSwitch || isInUse) toast("CIRPLANT is ready.");
    else toast("CIRPLANT is ready. Choose it as the search method in a dialogue's Settings.");
  }
}
