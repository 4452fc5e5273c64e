// Offering to let CIRPLANT learn the collection, and taking it into use once it can be used.

import { act } from "./dialogue.js";
import { button, counted, h, toast } from "../common/dom.js";
import { openDialog } from "../common/focus.js";
import { ask } from "../common/net.js";
import { state, suits } from "./state.js";

export const CIRPLANT = "cirplant";
let wantedIn = null; // The dialogue in which it was asked for.

export const cirplantIn = ({ composers }) => composers.find(({ key }) => key === CIRPLANT);
export const isPaused = (info) => info.trainable && !info.training && Boolean(cirplantIn(info));
export const learningState = (info) => String([info.trainable, Boolean(info.training), Boolean(cirplantIn(info))]);

export function stopAwaitingCirplant() {
  wantedIn = null;
}

async function start() {
  const dialogue = state.view?.id;
  try {
    await ask("api/training", { method: "POST" });
    wantedIn = dialogue;
  } catch (error) {
    toast(error.message);
  }
  state.watchProgress();
}

// The closer look is a large download and a long job, so it never starts before that is said.
export function askToLearn() {
  const { sample, count, training } = state.info;
  if (sample || training || isPaused(state.info)) return start();
  const agree = () => {
    dialog.close();
    start();
  };
  const dialog = h("dialog.sheet", { "aria-labelledby": "learn-title" }, h("div.column", {},
    h("h2", { id: "learn-title" }, `Take a closer look at ${counted(count, "picture")}?`),
    h("p", {}, "CIRPLANT notes what is in each one, how many, how large and where. That helps with sentences such as “closer” or “just one”."),
    h("ul", {},
      h("li", {}, "It downloads ", h("strong", {}, "3.7 GB"), " of models, once."),
      h("li", {}, "It takes about ", h("strong", {}, "five times as long as indexing"), "."),
      h("li", {}, "You can search meanwhile. If it is stopped, what is done is kept.")),
    h("div.row.push", {}, button("Not now", () => dialog.close(), "plain"), button("Start", agree, "primary"))));
  openDialog(dialog);
}

export function learningOffer() {
  const { trainable, training, sample, count } = state.info;
  if (!trainable || training || !count) return null;
  const [why, label] = isPaused(state.info)
    ? [sample ? "CIRPLANT is only partly trained." : "CIRPLANT's closer look is paused.", "Carry on"]
    : sample ? ["The paper's model can learn this sample.", "Train CIRPLANT"] : ["A closer look at these pictures helps with counts, sizes and positions.", "Take a closer look…"];
  return h("p.fine.learning", {}, `${why} `, h("button.link", { "data-key": "learn", onclick: askToLearn }, label));
}

// A closer look is of use from its first picture on. The sample's model is so only once trained.
export function followLearning(before, info) {
  const cirplant = cirplantIn(info);
  const usable = cirplant && !(info.sample && info.training);
  const { view } = state;
  const switching = usable && view && view.id === wantedIn && suits(cirplant, view.reference);
  if (switching && view.settings.composer !== CIRPLANT) act({ do: "set", settings: { composer: CIRPLANT } });
  if (usable || !info.training) wantedIn = null;
  if (before.trainable && !info.trainable && cirplant) {
    const inUse = switching || view?.settings.composer === CIRPLANT;
    toast(inUse ? "CIRPLANT is ready." : "CIRPLANT is ready. Choose it as the search method in a dialogue's Settings.");
  }
}
