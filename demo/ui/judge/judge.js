// A participant's way from consent to the completion code.
//
// The server replies to each request with a `state`, whose `stage` names the page to show.

import { $, button, fill, h } from "../common/dom.js";
import { queryString } from "../common/net.js";
import { storedInBrowser } from "../common/storage.js";
import { isRefusal, keepTrying, post } from "./connection.js";
import { lastGuest, newGuest, releaseGuest, reloadingGuest, rememberForReload } from "./guest.js";
import {
  cameFromMenu,
  holdsPlaceholder,
  howToLeave,
  isPreview,
  namedParticipant,
  recruiterIds,
  studyName,
  wayBackToRecruiter,
} from "./link.js";
import { Outbox } from "./outbox.js";
import { practiceNotice, practiceReview } from "./practice.js";
import { loadPictures, trialView } from "./trial.js";

// Our server never replies to an answer with these, but a busy proxy in front of it may.
const BUSY_PROXY_STATUSES = [408, 429];
const POLL_MS_BY_STAGE = { saving: 1000, paused: 4000 };

const identity = { participant: namedParticipant || lastGuest(), ...recruiterIds };
let mayBeSomeoneElse = !namedParticipant && !reloadingGuest;
let outbox;
let whyUnsaved; // Why the latest choice was not saved, until the person has moved on.
let trialClock; // Stores the latest trial's token, and when it was first shown.
let isAdvancing = false;

// The pages

function showPage(...content) {
  const warning =
    whyUnsaved &&
    h(
      "p.banner.warm",
      { id: "unsaved", role: "alert" },
      "Your last choice was not saved. ",
      whyUnsaved,
    );
  fill($("page"), warning, content);
  scrollTo(0, 0);
}

function showSheet(state, title, ...content) {
  const notice = state.practice && practiceNotice(state);
  showPage(h("div.card.sheet.column", {}, notice, h("h1", {}, title), content));
}

function showConsent(state) {
  const agreeButton = button("I agree", () => showInstructions(state), "primary");
  const declineButton = button("I do not agree", () => showDeclined(state), "plain");
  showSheet(
    state,
    "Before you begin",
    h("p.prose", {}, state.text),
    h("div.row", {}, agreeButton, declineButton),
    cameFromMenu && !state.practice && h("a", { href: "./" }, "Back to the front page"),
  );
}

function showDeclined(state) {
  showSheet(
    state,
    "Thank you for looking",
    h("p", {}, `Nothing was recorded. ${howToLeave()}`),
    h(
      "div",
      {},
      button("Back to the consent form", () => showConsent(state), "plain"),
    ),
  );
}

function showInstructions(state) {
  showSheet(
    state,
    "How it works",
    h("p.prose", {}, state.instructions),
    h(
      "p.soft",
      {},
      "Click a picture, or press 1 to 5. The button in a picture's corner enlarges it.",
    ),
    h(
      "div",
      {},
      button("Start", () => advance({ consent: true }), "primary"),
    ),
  );
}

function showTrial(state, images) {
  const { token } = state;
  if (trialClock.get()?.token !== token) trialClock.set({ token, shownAt: Date.now() });

  function onChoice(position, flagged) {
    const seconds = Math.max(0, Date.now() - trialClock.get().shownAt) / 1000;
    whyUnsaved = null;
    outbox.add({ token, position, flagged, seconds });
    advance();
  }

  showPage(trialView(state, images, onChoice));
}

function newGuestButton(label) {
  return button(label, () => beginAsNewGuest(), "plain");
}

function showIdentityCheck(state) {
  showSheet(
    state,
    "Is this you?",
    h("p", {}, "Someone has already begun this study in this browser."),
    h(
      "div.row",
      {},
      button("Yes, carry on", () => advance(), "primary"),
      newGuestButton("No, I am someone else"),
    ),
  );
}

function showFinished(state) {
  const { done, total, closed, review } = state;
  trialClock.set(null);
  releaseGuest(identity.participant);
  if (review && !closed) {
    // Each round of practice is a new participant, so it gets the pairs that have been judged least.
    const goAgain = () => beginAsNewGuest({ consent: true });
    showSheet(state, "How you did", practiceReview(review, identity.participant, goAgain));
    return;
  }
  const whyEarly = closed ? "The study has closed." : "There are no more pairs free for you.";
  const saved = done === 1 ? "Your 1 answer is saved." : `Your ${done} answers are saved.`;
  showSheet(
    state,
    "Thank you",
    h("p", {}, done < total && `${whyEarly} `, `${saved} Your completion code is:`),
    h("p.code", { id: "code" }, state.code),
    wayBackToRecruiter(state),
    !namedParticipant && !closed && h("div", {}, newGuestButton("Next person")),
  );
}

function showSaving(state) {
  showSheet(
    state,
    "Saving your answers",
    h(
      "p",
      {},
      "Please keep this page open. Your completion code will appear once they are saved, which can take a minute.",
    ),
    h("progress", { "aria-label": "Saving" }),
  );
}

function showPaused(state) {
  showSheet(
    state,
    "Please wait",
    h("p", {}, state.reason),
    h(
      "p.soft",
      {},
      "This page will carry on by itself. You can also come back later with the same link.",
    ),
  );
}

function showFull(state) {
  showSheet(
    state,
    "This study is full",
    h("p", {}, `There are no pairs free for you, so there is nothing to complete. ${howToLeave()}`),
    h(
      "div",
      {},
      button("Look again", () => advance(), "plain"),
    ),
  );
}

function showClosed(state) {
  showSheet(
    state,
    "This study has closed",
    h("p", {}, `Thank you for your interest. ${howToLeave()}`),
  );
}

function showWithdrawn({ practice }) {
  trialClock.set(null);
  releaseGuest(identity.participant);
  showSheet(
    { practice },
    "You have been withdrawn from this study",
    h(
      "p",
      {},
      "Your answers have been deleted, and this id cannot take part again. If you did not expect this, ask the researcher.",
    ),
  );
}

function showError(error, tryAgain) {
  showSheet(
    {},
    "Something is wrong",
    h("p", {}, error.message),
    outbox.first() && h("p", {}, "Your last choice is not saved yet. It is kept in this browser."),
    h("div", {}, button("Try again", tryAgain, "primary")),
  );
}

const PAGES_BY_STAGE = {
  consent: showConsent,
  identityCheck: showIdentityCheck,
  trial: showTrial,
  saving: showSaving,
  paused: showPaused,
  finished: showFinished,
  full: showFull,
  closed: showClosed,
  withdrawn: showWithdrawn,
};

// From one page to the next

// Returns the next state. If it throws, the answer stays in the outbox.
async function sendAnswer(answer) {
  try {
    return await post("answer", answer);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    if (BUSY_PROXY_STATUSES.includes(error.status)) throw new Error("To be sent again.");
    // If the whole study is out of reach, and not only this answer, then this request fails too.
    const state = await post("state", identity);
    return { ...state, unsaved: "The server did not accept it." };
  }
}

// The server records an answer once however often it arrives, so sending it again is safe.
async function fetchState(extraFields) {
  let state = null;
  let answer = outbox.first();
  while (answer) {
    state = await sendAnswer(answer);
    whyUnsaved = state.unsaved ?? whyUnsaved;
    outbox.remove(answer);
    answer = outbox.first();
  }
  return state ?? post("state", { ...identity, ...extraFields });
}

// The server's stage, unless a guest must first say whether they are the one who began here.
function stageToShow(state) {
  if (state.stage === "paused") return "paused"; // That state says nothing of who has answered.
  // Whoever pressed Start has consented, even if they then answered nothing.
  const hasBegun = "done" in state && state.stage !== "closed";
  const mustAsk = mayBeSomeoneElse && hasBegun;
  mayBeSomeoneElse = false;
  rememberForReload(mustAsk ? null : identity.participant);
  return mustAsk ? "identityCheck" : state.stage;
}

// Sends what is unsent, and shows the next page. `extraFields` go with the request for the state.
// `shownStage` is given by a poll, which draws nothing while the stage stays the same.
async function advance(extraFields = {}, shownStage = null) {
  if (isAdvancing) return;
  isAdvancing = true;

  async function attempt() {
    const state = await fetchState(extraFields);
    const images = state.token ? await loadPictures(state.token) : null;
    return { state, images };
  }

  try {
    const { state, images } = await keepTrying(attempt, () => Boolean(outbox.first()));
    const stage = stageToShow(state);
    if (stage !== shownStage) PAGES_BY_STAGE[stage](state, images);
    if (stage in POLL_MS_BY_STAGE)
      setTimeout(() => advance(extraFields, stage), POLL_MS_BY_STAGE[stage]);
  } catch (error) {
    showError(error, () => advance(extraFields));
  } finally {
    isAdvancing = false;
  }
}

function begin(extraFields) {
  const owner = `${studyName} ${identity.participant}`;
  outbox = new Outbox(`cirplant-answer ${owner}`);
  trialClock = storedInBrowser(`cirplant-clock ${owner}`);
  whyUnsaved = null;
  fill($("who"), "Participant id: ", h("span", {}, identity.participant));
  advance(extraFields);
}

function beginAsNewGuest(extraFields) {
  if (isAdvancing) return;
  identity.participant = newGuest();
  history.replaceState(null, "", queryString({ study: studyName }));
  begin(extraFields);
}

if (isPreview) {
  showSheet(
    {},
    "Accept the HIT to begin",
    h(
      "p",
      {},
      "You will see a picture and a sentence, and choose the one of five pictures that the sentence leads to. Nothing is recorded in this preview.",
    ),
  );
} else if (holdsPlaceholder) {
  showSheet(
    {},
    "This link is not complete",
    h("p", {}, "It still holds a placeholder in place of your id. Open it from the study's page."),
  );
} else {
  begin();
}
