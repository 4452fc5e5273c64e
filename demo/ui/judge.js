// A participant's way from consent to the completion code.

import { $, button, enlarge, fill, h, icon, toast } from "./dom.js";
import { ask, keptToken, query } from "./net.js";

const link = new URLSearchParams(location.search);
const study = query({ study: link.get("study") });
const named = link.get("PROLIFIC_PID") || link.get("participant");
const arrival = {
  participant: named || `guest-${keptToken("cirplant-participant")}`,
  study_id: link.get("STUDY_ID") ?? "",
  session_id: link.get("SESSION_ID") ?? "",
};
const PLACES = [1, 2, 3, 4, 5];
const RETRIES = 5;
const SLIP_MS = 350; // A click this soon after a trial appears was meant for the one before.
let choose = null;

const picture = (token, place) => `api/judge/picture/${token}/${place}${study}`;
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

// The server records an answer once however often it arrives, so trying again is safe.
async function persist(route, json) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await ask(`api/judge/${route}${study}`, { json });
    } catch (error) {
      if (attempt === RETRIES || (error.status >= 400 && error.status < 500)) throw error;
      toast("The connection dropped. Trying again…");
      await pause(1000 * attempt);
    }
  }
}

function page(state, ...content) {
  choose = null;
  fill($("page"), state.warning && h("p.banner.bad", {}, state.warning), content);
  scrollTo(0, 0);
}

function sheet(state, title, ...content) {
  page(state, h("div.card.sheet.column", {},
    state.practice && h("p.banner", {}, "This is a practice study, on rendered pictures with generated sentences."),
    h("h1", {}, title), content));
}

const fail = (error) =>
  sheet({}, "Something is wrong", h("p", {}, error.message), h("div", {}, button("Try again", () => location.reload(), "primary")));

function consent(state) {
  const decline = () => sheet(state, "Thank you for looking", h("p", {}, "Nothing was recorded. You can close this page."));
  sheet(state, "Before you begin", h("p.prose", {}, state.text),
    h("div.row", {}, button("I agree", () => instructions(state), "primary"), button("I do not agree", decline, "plain")));
}

function instructions(state) {
  const begin = () => persist("state", { ...arrival, consent: true }).then(show, fail);
  sheet(state, "How it works", h("p.prose", {}, state.instructions),
    h("p.soft", {}, "Click a picture, or press 1 to 5. The button in a picture's corner enlarges it."),
    h("div", {}, button("Start", begin, "primary")));
}

function finished(state) {
  const why = state.closed ? "The study has closed." : "There are no more pairs free for you.";
  sheet(state, state.done ? "Thank you" : "Nothing to judge",
    h("p", {}, state.done < state.total && `${why} `, state.done > 0 && "Your answers are saved. ", "Your completion code is:"),
    h("p.code", { id: "code" }, state.code),
    state.return_url && h("div", {}, h("a.button.primary", { href: state.return_url, target: "_top" }, "Return and finish")),
    h("p.fine", {}, `Your participant id is ${arrival.participant}`));
}

async function trial(state) {
  const { token, sentence, ahead, done, total } = state;
  const images = [0, ...PLACES].map((place) => h("img", { src: picture(token, place), alt: place ? `Picture ${place}` : "The reference" }));
  await Promise.all(images.map((image) => image.decode())).catch(() => {
    throw new Error("The pictures did not load. Check the connection.");
  });
  const zoom = ({ src, alt }) => h("button.zoom", { "aria-label": `Enlarge: ${alt}`, onclick: () => enlarge(src, alt) }, icon("enlarge"));
  const choices = PLACES.map((place) =>
    h("button.choice", { onclick: () => choose?.(place) }, images[place], h("span.key", { "aria-hidden": "true" }, String(place))));
  const flag = h("input", { type: "checkbox", id: "flag" });
  page(state,
    h("div.row.meter.fine", {}, h("progress", { value: done, max: total, "aria-label": "Progress" }), h("span", { id: "count" }, `${done + 1} of ${total}`)),
    h("div.question", {}, h("div.shot", {}, images[0], zoom(images[0])),
      h("div.column", {}, h("h3", {}, "Starting from this picture"), h("p.sentence", { "aria-live": "polite" }, sentence || "(no sentence)"))),
    h("div.candidates", {}, PLACES.map((place) => h("div.shot", {}, choices[place - 1], zoom(images[place])))),
    h("div.row.spread", {},
      h("label", {}, flag, " Poor pair: none fits, or several do. Tick this, then choose the closest."),
      h("span.fine", {}, "Keys 1 to 5 choose, F ticks")));
  if (ahead) for (const place of [0, ...PLACES]) new Image().src = picture(ahead, place);
  const shownAt = performance.now();
  const answer = async (position) => {
    const seconds = Math.round(performance.now() - shownAt) / 1000;
    choose = null;
    choices[position - 1].classList.add("taken");
    await persist("answer", { token, position, seconds, flagged: flag.checked }).then(show, fail);
  };
  await pause(SLIP_MS);
  choose = answer;
  $("count").dataset.ready = "";
}

function show(state) {
  const closed = () => sheet(state, "This study has closed", h("p", {}, "Thank you for your interest."));
  return Promise.resolve({ consent, trial, finished, closed }[state.stage](state)).catch(fail);
}

document.addEventListener("keydown", ({ key, repeat, ctrlKey, metaKey, altKey }) => {
  if (repeat || ctrlKey || metaKey || altKey || document.querySelector("dialog[open]")) return;
  if (PLACES.includes(Number(key))) choose?.(Number(key));
  if (key.toLowerCase() === "f") $("flag")?.click();
});

if (/\{\{.*\}\}/.test(named ?? "")) fail(new Error("This link still holds a placeholder in place of your id. Open it from the study's page."));
else persist("state", arrival).then(show, fail);
