// The practice study: its notice, and its last page, with both scores and each miss.

import { button, counted, fill, h } from "../common/dom.js";
import { pictureAddress, post } from "./connection.js";
import { withEnlargeButton } from "./trial.js";

const SCORING_TIMEOUT_MS = 300_000; // The first score waits for the composer's model to load.

function score(who, rightCount, scoredCount) {
  return [h("h3", {}, who), h("b", {}, `${rightCount} of ${scoredCount}`)];
}

function composerScore(participant, scoredCount) {
  const card = h("div.score", { id: "composer-score", "aria-live": "polite" });

  async function load() {
    const heading = h("h3", {}, "The composer");
    fill(
      card,
      heading,
      h("progress", { "aria-label": "Scoring the composer" }),
      h("span.fine", {}, "is trying the same pairs…"),
    );
    try {
      const { title, right } = await post("composer", { participant }, SCORING_TIMEOUT_MS);
      fill(card, score(`The composer: ${title}`, right, scoredCount));
    } catch (error) {
      fill(card, heading, h("span.fine", {}, error.message), button("Try again", load));
    }
  }

  load();
  return card;
}

function missSection({ token, sentence, chosen, target }) {
  const images = [
    h("img", { src: pictureAddress(token, 0), alt: "The reference" }),
    h("img", { src: pictureAddress(token, chosen), alt: "Your choice" }),
    h("img", { src: pictureAddress(token, target), alt: "The target" }),
  ];
  const pictures = images.map((image) => ({ source: image.src, name: image.alt }));
  function figure(tagAndClasses, place) {
    return h(
      tagAndClasses,
      {},
      withEnlargeButton(images[place], pictures, place),
      h("figcaption.fine", {}, images[place].alt),
    );
  }
  return h(
    "section.miss",
    {},
    h("p", {}, `“${sentence}”`),
    figure("figure", 0),
    figure("figure.wrong", 1),
    figure("figure.right", 2),
  );
}

export function practiceNotice({ unscored, pairs }) {
  const wayBack =
    location.pathname.endsWith("/judge") && h("a", { href: "./" }, "Back to the front page");
  const consequence = unscored === pairs ? "You will get no score" : "Some pairs may not be scored";
  return [
    h(
      "p.banner",
      {},
      "This is a practice study, on rendered pictures with generated sentences. ",
      wayBack,
    ),
    unscored > 0 &&
      h(
        "p.banner.warm",
        { id: "unscored" },
        `${consequence}, because an open study is using the same pictures.`,
      ),
  ];
}

export function practiceReview({ scored, misses, withheld }, participant, goAgain) {
  const ownScore = h(
    "div.score",
    { id: "own-score" },
    score("You", scored - misses.length, scored),
  );
  return [
    scored > 0 && h("div.scores", {}, ownScore, composerScore(participant, scored)),
    withheld > 0 &&
      h(
        "p.soft",
        {},
        `Not scored: ${counted(withheld, "pair")} whose pictures an open study is using.`,
      ),
    h("div", {}, button("Go again", goAgain, "primary")),
    scored > 0 && h("h2", {}, misses.length > 0 ? "What you missed" : "You missed none."),
    misses.map(missSection),
  ];
}
