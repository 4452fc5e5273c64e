// One trial: the reference, the sentence and five candidates.

import { $, h, icon } from "../common/dom.js";
import { loaded, picture } from "./connection.js";
import { openViewer } from "../common/viewer.js";

const PLACES = [1, 2, 3, 4, 5];
const SLIP_MS = 350; // A click this soon after a trial appears was meant for the one before.

// The enlarged view goes through all of `images`, whose first is the reference.
export function zoomable(images, place, content = images[place]) {
  const pictures = images.map(({ src, alt }) => ({ source: src, name: alt }));
  const onclick = () => openViewer(pictures, place, { held: pictures[0] });
  return h("div.shot", {}, content, h("button.zoom", { "aria-label": `Enlarge: ${images[place].alt}`, onclick }, icon("enlarge")));
}

// The reference comes first. A trial is shown only with all six, so that the clock starts fairly.
export async function loadPictures(token) {
  const images = [0, ...PLACES].map((place) => h("img", { src: picture(token, place), alt: place ? `Picture ${place}` : "The reference" }));
  await Promise.all(images.map(loaded));
  return images;
}

// `onChoice(position, flagged)` is called at most once.
export function trialView({ sentence, ahead, done, total }, images, onChoice) {
  const count = h("span", { id: "count" }, `${done + 1} of ${total}`);
  const flag = h("input", { type: "checkbox", id: "flag" });
  const choose = (place) => {
    if (!count.hasAttribute("data-ready")) return;
    count.removeAttribute("data-ready");
    flag.disabled = true;
    choices[place - 1].classList.add("taken");
    onChoice(place, flag.checked);
  };
  const choices = PLACES.map((place) =>
    h("button.choice", { onclick: () => choose(place) }, images[place], h("span.key", { "aria-hidden": "true" }, String(place))));
  setTimeout(() => count.setAttribute("data-ready", ""), SLIP_MS);
  if (ahead) for (const place of [0, ...PLACES]) new Image().src = picture(ahead, place);
  return h("div.trial.column", {},
    h("div.row.meter.fine", {}, h("progress", { value: done, max: total, "aria-label": "Progress" }), count),
    h("div.question", {}, zoomable(images, 0),
      h("div.column", {}, h("h3", {}, "Starting from this picture"), h("p.sentence", { "aria-live": "polite" }, sentence || "(no sentence)"))),
    h("div.candidates", {}, PLACES.map((place) => zoomable(images, place, choices[place - 1])),
      h("div.row.spread.poor", {},
        h("label", {}, flag, " Poor pair: none fits, or several do. Tick this, then choose the closest."),
        h("span.fine.keys", {}, "Keys 1 to 5 choose, F ticks"))));
}

document.addEventListener("keydown", ({ key, repeat, ctrlKey, metaKey, altKey }) => {
  if (repeat || ctrlKey || metaKey || altKey || document.querySelector("dialog[open]")) return;
  if (PLACES.includes(Number(key))) document.querySelectorAll(".choice")[Number(key) - 1]?.click();
  if (key.toLowerCase() === "f") $("flag")?.click();
});
