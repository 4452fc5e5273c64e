// A participant's way from consent to the completion code.

import { $, button, fill, h } from "./dom.js";
import { isRefusal, persist, post } from "./judge-connection.js";
import { practiceEnding } from "./judge-practice.js";
import { holdsPlaceholder, howToLeave, isPreview, namedParticipant, origins, wayBack } from "./judge-recruiter.js";
import { loadPictures, trialView } from "./judge-trial.js";
import { keptToken, query } from "./net.js";
import { stored } from "./stored.js";

const BUSY_PROXY = [408, 429]; // We never answer an answer so, but a proxy in front of us may.
const link = new URLSearchParams(location.search);
const arrival = { participant: namedParticipant || `guest-${keptToken("cirplant-participant")}`, ...origins };
let unsent; // An answer that is chosen, but not yet acknowledged by the server.
let clock; // The latest trial's token, and when it was first shown.
let busy = false;

function page(state, ...content) {
  fill($("page"),
    state.warning && h("p.banner.bad", {}, state.warning),
    state.unsaved && h("p.banner.warm", { id: "unsaved", role: "alert" }, "Your last choice was not saved. ", state.unsaved),
    content);
  scrollTo(0, 0);
}

function sheet(state, title, ...content) {
  page(state, h("div.card.sheet.column", {},
    state.practice && h("p.banner", {}, "This is a practice study, on rendered pictures with generated sentences."),
    h("h1", {}, title), content));
}

function consent(state) {
  const decline = () => sheet(state, "Thank you for looking", h("p", {}, `Nothing was recorded. ${howToLeave()}`),
    h("div", {}, button("Back to the consent form", () => consent(state), "plain")));
  sheet(state, "Before you begin", h("p.prose", {}, state.text),
    h("div.row", {}, button("I agree", () => instructions(state), "primary"), button("I do not agree", decline, "plain")));
}

function instructions(state) {
  sheet(state, "How it works", h("p.prose", {}, state.instructions),
    h("p.soft", {}, "Click a picture, or press 1 to 5. The button in a picture's corner enlarges it."),
    h("div", {}, button("Start", () => carryOn({ consent: true }), "primary")));
}

function trial(state, images) {
  const { token } = state;
  if (clock.get()?.token !== token) clock.set({ token, shownAt: Date.now() });
  page(state, trialView(state, images, (position, flagged) => {
    unsent.set({ token, position, flagged, seconds: Math.max(0, Date.now() - clock.get().shownAt) / 1000 });
    carryOn();
  }));
}

// Each round is a new participant, so it gets the pairs that have been judged least.
function goAgain() {
  if (busy) return;
  arrival.participant = `guest-${crypto.getRandomValues(new Uint32Array(2)).join("")}`;
  history.replaceState(null, "", query({ study: link.get("study"), participant: arrival.participant }));
  begin({ consent: true });
}

function finished(state) {
  const { done, total, closed, review } = state;
  clock.set(null);
  if (review && done && !closed) return sheet(state, "How you did", practiceEnding(review, arrival.participant, goAgain));
  const why = closed ? "The study has closed." : "There are no more pairs free for you.";
  const saved = ["None of your answers was saved.", "Your 1 answer is saved."][done] ?? `Your ${done} answers are saved.`;
  sheet(state, done ? "Thank you" : "Nothing to judge",
    h("p", {}, done < total && `${why} `, (done > 0 || state.unsaved) && `${saved} `, "Your completion code is:"),
    h("p.code", { id: "code" }, state.code),
    wayBack(state));
}

const closed = (state) => sheet(state, "This study has closed", h("p", {}, `Thank you for your interest. ${howToLeave()}`));

function withdrawn({ practice }) {
  clock.set(null);
  sheet({ practice }, "You have been withdrawn from this study",
    h("p", {}, "Your answers have been deleted, and this id cannot take part again. If you did not expect this, ask the researcher."));
}

// The server records an answer once however often it arrives, so sending it again is safe.
async function nextState(details) {
  const state = await (unsent.get() ? sendAnswer() : post("state", { ...arrival, ...details }));
  unsent.set(null);
  return state;
}

// If the study is out of reach as a whole, the second request fails too, and the choice stays.
const sendAnswer = () => post("answer", unsent.get()).catch(async (error) => {
  if (!isRefusal(error)) throw error;
  if (BUSY_PROXY.includes(error.status)) throw new Error("To be sent again.");
  return { ...(await post("state", arrival)), unsaved: "The server did not accept it." };
});

async function carryOn(details = {}) {
  if (busy) return;
  busy = true;
  try {
    const [state, images] = await persist(async () => {
      const next = await nextState(details);
      return [next, next.token && (await loadPictures(next.token))];
    }, unsent.get);
    ({ consent, trial, finished, closed, withdrawn })[state.stage](state, images);
  } catch (error) {
    sheet({}, "Something is wrong", h("p", {}, error.message),
      unsent.get() && h("p", {}, "Your last choice is not saved yet. It is kept in this browser."),
      h("div", {}, button("Try again", () => carryOn(details), "primary")));
  } finally {
    busy = false;
  }
}

function begin(details) {
  const own = (kind) => stored(`cirplant-${kind} ${link.get("study") ?? ""} ${arrival.participant}`);
  [unsent, clock] = [own("answer"), own("clock")];
  fill($("who"), "Participant id: ", h("span", {}, arrival.participant));
  carryOn(details);
}

if (isPreview) {
  sheet({}, "Accept the HIT to begin", h("p", {}, "You will see a picture and a sentence, and choose the one of five pictures that the sentence leads to. Nothing is recorded in this preview."));
} else if (holdsPlaceholder) {
  sheet({}, "This link is not complete", h("p", {}, "It still holds a placeholder in place of your id. Open it from the study's page."));
} else {
  begin();
}
