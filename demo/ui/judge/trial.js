// One trial: the reference, the sentence and five candidates.
// A picture's place is 0 for the reference, and 1 to 5 for the candidates.

import { $, button, h, icon } from "../common/dom.js";
import { candidatePosition, openViewer } from "../common/viewer.js";
import { pictureAddress, waitForImage } from "./connection.js";

const CANDIDATE_PLACES = [1, 2, 3, 4, 5];
const ALL_PLACES = [0, ...CANDIDATE_PLACES];
const SLIP_MS = 350; // A click this soon after a trial appears was meant for the one before.

// Returns `content` with a button that opens the enlarged view on `pictures[place]`.
// `pictures` and `actions` are as `openViewer` takes them, and the first picture is the reference.
export function withEnlargeButton(content, pictures, place, actions) {
  const onclick = () => openViewer(pictures, place, { reference: pictures[0], actions });
  const attributes = { "aria-label": `Enlarge: ${pictures[place].name}`, onclick };
  return h("div.shot", {}, content, h("button.zoom", attributes, icon("enlarge")));
}

// Returns the six images once all have loaded, so that the trial's clock starts fairly.
export async function loadPictures(token) {
  const images = ALL_PLACES.map((place) => {
    const alt = place === 0 ? "The reference" : `Picture ${place}`;
    return h("img", { src: pictureAddress(token, place), alt });
  });
  await Promise.all(images.map(waitForImage));
  return images;
}

function preloadPictures(token) {
  for (const place of ALL_PLACES) new Image().src = pictureAddress(token, place);
}

// `onChoice(place, isFlagged)` is called at most once.
export function trialView({ sentence, ahead, done, total }, images, onChoice) {
  // It has the attribute data-ready for as long as the trial takes a choice.
  const counter = h("span", { id: "count" }, `${done + 1} of ${total}`);
  const flag = h("input", { type: "checkbox", id: "flag" });
  const pictures = images.map((image, place) => ({
    source: image.src,
    name: image.alt,
    position: candidatePosition(place, images.length),
  }));

  function choose(place) {
    if (!counter.hasAttribute("data-ready")) return;
    counter.removeAttribute("data-ready");
    flag.disabled = true;
    images[place].closest(".choice").classList.add("taken");
    onChoice(place, flag.checked);
  }

  function viewerActions(place) {
    return place > 0 && button(`Choose picture ${place}`, () => choose(place), "small.primary");
  }

  function candidate(place) {
    const number = h("span.key", { "aria-hidden": "true" }, String(place));
    const choice = h("button.choice", { onclick: () => choose(place) }, images[place], number);
    return withEnlargeButton(choice, pictures, place, viewerActions);
  }

  setTimeout(() => counter.setAttribute("data-ready", ""), SLIP_MS);
  if (ahead) preloadPictures(ahead);
  const progressBar = h("progress", { value: done, max: total, "aria-label": "Progress" });
  const words = h(
    "div.column",
    {},
    h("h3", {}, "Starting from this picture"),
    h("p.sentence", { "aria-live": "polite" }, sentence || "(no sentence)"),
  );
  const flagRow = h(
    "div.row.spread.poor",
    {},
    h(
      "label",
      {},
      flag,
      " Poor pair: none fits, or several do. Tick this, then choose the closest.",
    ),
    h("span.fine.keys", {}, "Keys 1 to 5 choose, F ticks"),
  );
  return h(
    "div.trial.column",
    {},
    h("div.row.meter.fine", {}, progressBar, counter),
    h("div.question", {}, withEnlargeButton(images[0], pictures, 0, viewerActions), words),
    h("div.candidates", {}, CANDIDATE_PLACES.map(candidate), flagRow),
  );
}

document.addEventListener("keydown", (event) => {
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (event.repeat || hasModifier || document.querySelector("dialog[open]")) return;
  const place = Number(event.key);
  if (CANDIDATE_PLACES.includes(place)) document.querySelectorAll(".choice")[place - 1]?.click();
  if (event.key.toLowerCase() === "f") $("flag")?.click();
});
