// The end of the practice study: the person's score beside the composer's, and each miss.

import { button, counted, fill, h } from "../common/dom.js";
import { picture, post } from "./connection.js";
import { zoomable } from "./trial.js";

const SCORING_MS = 300_000; // The first score waits for the composer's model to load.

const score = (who, right, scored) => [h("h3", {}, who), h("b", {}, `${right} of ${scored}`)];

function composerScore(participant, scored) {
  const card = h("div.score", { id: "composer-score", "aria-live": "polite" });
  const load = () => {
    fill(card, h("h3", {}, "The composer"), h("progress", { "aria-label": "Scoring the composer" }), h("span.fine", {}, "is trying the same pairs…"));
    post("composer", { participant }, SCORING_MS).then(
      ({ title, right }) => fill(card, score(`The composer: ${title}`, right, scored)),
      (error) => fill(card, h("h3", {}, "The composer"), h("span.fine", {}, error.message), button("Try again", load)));
  };
  load();
  return card;
}

function miss({ token, sentence, chosen, target }) {
  const images = [[0, "The reference"], [chosen, "Your choice"], [target, "The target"]]
    .map(([place, alt]) => h("img", { src: picture(token, place), alt }));
  return h("section.miss", {}, h("p", {}, `“${sentence}”`),
    ["figure", "figure.wrong", "figure.right"].map((kind, place) =>
      h(kind, {}, zoomable(images, place), h("figcaption.fine", {}, images[place].alt))));
}

export function practiceNotice({ unscored, pairs }) {
  const which = unscored === pairs ? "You will get no score" : "Some pairs may not be scored";
  return [
    h("p.banner", {}, "This is a practice study, on rendered pictures with generated sentences. ",
      location.pathname.endsWith("/judge") && h("a", { href: "./" }, "Back to the front page")),
    unscored > 0 && h("p.banner.warm", { id: "unscored" }, `${which}, because an open study is using the same pictures.`),
  ];
}

export function practiceEnding({ scored, misses, withheld }, participant, again) {
  return [
    scored > 0 && h("div.scores", {},
      h("div.score", { id: "own-score" }, score("You", scored - misses.length, scored)), composerScore(participant, scored)),
    withheld > 0 && h("p.soft", {}, `Not scored: ${counted(withheld, "pair")} whose pictures an open study is using.`),
    h("div", {}, button("Go again", again, "primary")),
    scored > 0 && h("h2", {}, misses.length ? "What you missed" : "You missed none."),
    misses.map(miss),
  ];
}
