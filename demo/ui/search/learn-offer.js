// Offering the closer look and CIRPLANT's training, and taking CIRPLANT into use once it is ready.

import { act } from "./dialogue.js";
import { button, counted, h, toast } from "../common/dom.js";
import { openDialog } from "../common/focus.js";
import { ask } from "../common/net.js";
import { state, suits } from "./state.js";

export const CIRPLANT = "cirplant";
let wantedIn = null; // The dialogue in which it was asked for.

export const cirplantIn = ({ composers }) => composers.find(({ key }) => key === CIRPLANT);
export const isPaused = (info) => info.closer_look === "paused" && !info.looking;
export const learningState = (info) => String([info.trainable, Boolean(info.training), Boolean(cirplantIn(info)), info.closer_look, Boolean(info.looking)]);

export function stopAwaitingCirplant() {
  wantedIn = null;
}

async function start(path, started = () => {}) {
  try {
    await ask(path, { method: "POST" });
    started();
  } catch (error) {
    toast(error.message);
  }
  state.watchProgress();
}

export function trainCirplant() {
  const dialogue = state.view?.id;
  return start("api/training", () => { wantedIn = dialogue; });
}

// The closer look is a large download and a long job, so it never starts before that is said.
function askToLookCloser() {
  if (isPaused(state.info)) return start("api/closer-look");
  const agree = () => {
    dialog.close();
    start("api/closer-look");
  };
  const dialog = h("dialog.sheet", { "aria-labelledby": "learn-title" }, h("div.column", {},
    h("h2", { id: "learn-title" }, `Take a closer look at ${counted(state.info.count, "picture")}?`),
    h("p", {}, "A larger model reads each one. The default composer then finds more of what you describe."),
    h("ul", {},
      h("li", {}, "It downloads ", h("strong", {}, "3.5 GB"), ", once."),
      h("li", {}, "It takes about ", h("strong", {}, "five times as long as indexing"), "."),
      h("li", {}, "You can search meanwhile. If it is stopped, what is done is kept.")),
    h("div.row.push", {}, button("Not now", () => dialog.close(), "plain"), button("Start", agree, "primary"))));
  openDialog(dialog);
}

export function learningOffer() {
  const { info } = state;
  const offer = (why, label, onclick) => h("p.fine.learning", {}, `${why} `, h("button.link", { "data-key": "learn", onclick }, label));
  const mayTrain = info.trainable && !info.training;
  if (!info.count) return null;
  if (isPaused(info)) return offer("The closer look is paused.", "Carry on", askToLookCloser);
  if (mayTrain && cirplantIn(info)) return offer("CIRPLANT is only partly trained.", "Carry on", trainCirplant);
  if (mayTrain && info.sample) return offer("The paper's model can learn this sample.", "Train CIRPLANT", trainCirplant);
  return info.closer_look && !info.looking ? offer("A larger model can study these pictures for better results.", "Take a closer look…", askToLookCloser) : null;
}

export function followLearning(before, info) {
  const cirplant = cirplantIn(info);
  const usable = cirplant && !info.training;
  const { view } = state;
  const switching = usable && view && view.id === wantedIn && suits(cirplant, view.reference);
  if (switching && view.settings.composer !== CIRPLANT) act({ do: "set", settings: { composer: CIRPLANT } });
  if (!info.training) wantedIn = null;
  if (before.closer_look && !info.closer_look) toast("The closer look is ready.");
  if (before.trainable && !info.trainable && cirplant) {
    const inUse = switching || view?.settings.composer === CIRPLANT;
    toast(inUse ? "CIRPLANT is ready." : "CIRPLANT is ready. Choose it as the search method in a dialogue's Settings.");
  }
}
