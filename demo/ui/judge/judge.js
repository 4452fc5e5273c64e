// A participant's way from consent to the completion code.

import { $, button, fill, h } from "../common/dom.js";
import { isRefusal, persist, post } from "./connection.js";
import { keepInThisTab, lastGuest, nextGuest, releaseGuest, reloadingGuest } from "./guest.js";
import { outbox } from "./outbox.js";
import { practiceEnding, practiceNotice } from "./practice.js";
import { holdsPlaceholder, howToLeave, isPreview, namedParticipant, origins, wayBack } from "./recruiter.js";
import { loadPictures, trialView } from "./trial.js";
import { query } from "../common/net.js";
import { stored } from "../common/local-value.js";

const BUSY_PROXY = [408, 429]; // We never answer an answer so, but a proxy in front of us may.
const ASK_AGAIN_MS = { saving: 1000, paused: 4000 };
const link = new URLSearchParams(location.search);
const arrival = { participant: namedParticipant || lastGuest(), ...origins };
let mayBeSomeoneElse = !namedParticipant && !reloadingGuest;
let unsent; // Answers that are chosen, but not yet acknowledged by the server.
let unsaved; // Why the latest choice was not saved, until the person has moved on.
let clock; // The latest trial's token, and when it was first shown.
let busy = false;

function page(...content) {
  fill($("page"),
    unsaved && h("p.banner.warm", { id: "unsaved", role: "alert" }, "Your last choice was not saved. ", unsaved),
    content);
  scrollTo(0, 0);
}

function sheet(state, title, ...content) {
  page(h("div.card.sheet.column", {}, state.practice && practiceNotice(state), h("h1", {}, title), content));
}

function consent(state) {
  const decline = () => sheet(state, "Thank you for looking", h("p", {}, `Nothing was recorded. ${howToLeave()}`),
    h("div", {}, button("Back to the consent form", () => consent(state), "plain")));
  sheet(state, "Before you begin", h("p.prose", {}, state.text),
    h("div.row", {}, button("I agree", () => instructions(state), "primary"), button("I do not agree", decline, "plain")),
    link.has("menu") && !state.practice && h("a", { href: "./" }, "Back to the front page"));
}

function instructions(state) {
  sheet(state, "How it works", h("p.prose", {}, state.instructions),
    h("p.soft", {}, "Click a picture, or press 1 to 5. The button in a picture's corner enlarges it."),
    h("div", {}, button("Start", () => carryOn({ consent: true }), "primary")));
}

function trial(state, images) {
  const { token } = state;
  if (clock.get()?.token !== token) clock.set({ token, shownAt: Date.now() });
  page(trialView(state, images, (position, flagged) => {
    unsaved = null;
    unsent.add({ token, position, flagged, seconds: Math.max(0, Date.now() - clock.get().shownAt) / 1000 });
    carryOn();
  }));
}

function beginAsNewGuest(details) {
  if (busy) return;
  arrival.participant = nextGuest();
  history.replaceState(null, "", query({ study: link.get("study") }));
  begin(details);
}

const nextPerson = (label) => button(label, () => beginAsNewGuest(), "plain");

function whoIsThis(state) {
  sheet(state, "Is this you?", h("p", {}, "Someone has already begun this study in this browser."),
    h("div.row", {}, button("Yes, carry on", () => carryOn(), "primary"), nextPerson("No, I am someone else")));
}

function finished(state) {
  const { done, total, closed, review } = state;
  clock.set(null);
  releaseGuest(arrival.participant);
  // Each round of practice is a new participant, so it gets the pairs that have been judged least.
  const goAgain = () => beginAsNewGuest({ consent: true });
  if (review && !closed) return sheet(state, "How you did", practiceEnding(review, arrival.participant, goAgain));
  const why = closed ? "The study has closed." : "There are no more pairs free for you.";
  const saved = done === 1 ? "Your 1 answer is saved." : `Your ${done} answers are saved.`;
  sheet(state, "Thank you",
    h("p", {}, done < total && `${why} `, `${saved} Your completion code is:`),
    h("p.code", { id: "code" }, state.code),
    wayBack(state),
    !namedParticipant && !closed && h("div", {}, nextPerson("Next person")));
}

const saving = (state) => sheet(state, "Saving your answers",
  h("p", {}, "Please keep this page open. Your completion code will appear once they are saved, which can take a minute."),
  h("progress", { "aria-label": "Saving" }));

const paused = (state) => sheet(state, "Please wait", h("p", {}, state.reason),
  h("p.soft", {}, "This page will carry on by itself. You can also come back later with the same link."));

const full = (state) => sheet(state, "This study is full",
  h("p", {}, `There are no pairs free for you, so there is nothing to complete. ${howToLeave()}`),
  h("div", {}, button("Look again", () => carryOn(), "plain")));

const closed = (state) => sheet(state, "This study has closed", h("p", {}, `Thank you for your interest. ${howToLeave()}`));

function withdrawn({ practice }) {
  clock.set(null);
  releaseGuest(arrival.participant);
  sheet({ practice }, "You have been withdrawn from this study",
    h("p", {}, "Your answers have been deleted, and this id cannot take part again. If you did not expect this, ask the researcher."));
}

// The server records an answer once however often it arrives, so sending it again is safe.
async function nextState(details) {
  let state;
  for (let answer; (answer = unsent.first()); unsent.remove(answer)) {
    state = await sendAnswer(answer);
    unsaved = state.unsaved ?? unsaved;
  }
  return state ?? post("state", { ...arrival, ...details });
}

// If the study is out of reach as a whole, the second request fails too, and the choice stays.
const sendAnswer = (answer) => post("answer", answer).catch(async (error) => {
  if (!isRefusal(error)) throw error;
  if (BUSY_PROXY.includes(error.status)) throw new Error("To be sent again.");
  return { ...(await post("state", arrival)), unsaved: "The server did not accept it." };
});

function stageOf(state) {
  if (state.stage === "paused") return "paused"; // It says nothing of who has answered.
  // Whoever pressed Start has consented, even if they then answered nothing.
  const hasBegun = "done" in state && state.stage !== "closed";
  const isUnsure = mayBeSomeoneElse && hasBegun;
  mayBeSomeoneElse = false;
  keepInThisTab(isUnsure ? null : arrival.participant);
  return isUnsure ? "whoIsThis" : state.stage;
}

const PAGES = { consent, whoIsThis, trial, saving, paused, finished, full, closed, withdrawn };

// `waitingAt` is the stage on the page, if this call only asks whether the wait is over.
async function carryOn(details = {}, waitingAt = null) {
  if (busy) return;
  busy = true;
  try {
    const [state, images] = await persist(async () => {
      const next = await nextState(details);
      return [next, next.token && (await loadPictures(next.token))];
    }, unsent.first);
    const stage = stageOf(state);
    if (stage !== waitingAt) PAGES[stage](state, images);
    if (stage in ASK_AGAIN_MS) setTimeout(carryOn, ASK_AGAIN_MS[stage], details, stage);
  } catch (error) {
    sheet({}, "Something is wrong", h("p", {}, error.message),
      unsent.first() && h("p", {}, "Your last choice is not saved yet. It is kept in this browser."),
      h("div", {}, button("Try again", () => carryOn(details), "primary")));
  } finally {
    busy = false;
  }
}

function begin(details) {
  const key = (kind) => `cirplant-${kind} ${link.get("study") ?? ""} ${arrival.participant}`;
  [unsent, clock, unsaved] = [outbox(key("answer")), stored(key("clock")), null];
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
