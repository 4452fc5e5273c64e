// The pinned pictures side by side, with their ranks among themselves and in the whole collection.

import { at, writeAddress } from "./address.js";
import { graphPanel, revealedTarget, revealPanel } from "./dataset.js";
import { pinAround, readAgain } from "./dialogue.js";
import { button, h, option } from "../common/dom.js";
import { fitToWindow } from "./fit.js";
import { choosingTarget, isTargetOfDraft, pairForm, pairRole } from "./pair-form.js";
import { savedPanel } from "./saved-pairs.js";
import { go, state } from "./state.js";
import { showLarge, tile } from "./tiles.js";

function standing({ title, ranks, problem }, id, named) {
  const place = ranks.findIndex((each) => each.id === id);
  if (place < 0) return problem && h("p.standing.soft", {}, `${title}: not ranked`);
  const { score, whole } = ranks[place];
  const overall = whole ? `#${whole.toLocaleString("en")}` : `below #${state.view.whole_depth.toLocaleString("en")}`;
  const scored = `score ${score.toFixed(3)}`;
  return h(place ? "p.standing" : "p.standing.first", { title: `${title} · ${overall} in the whole collection · ${scored}` },
    h("b", {}, `#${place + 1}`), h("span", {}, named && h("strong", {}, `${title} `), `${overall} overall`), h("span.soft", {}, scored));
}

function contender(picture) {
  const { reference, standings } = state.view;
  const isReference = picture.id === reference?.id;
  const isTarget = at.writing ? isTargetOfDraft(picture) : revealedTarget() === picture.id;
  const badge = isTarget && h("span.badge.good", {}, "Target");
  const press = isReference ? { title: "Enlarge the reference", onclick: () => showLarge(picture) } : at.writing && choosingTarget(picture);
  const caption = isReference ? h("p.standing", {}, h("strong", {}, "Reference"), !at.writing && h("span.soft", {}, "not ranked"))
    : at.writing ? pairRole(picture) : standings.map((each) => standing(each, picture.id, standings.length > 1));
  const card = h("div.card.contender", {},
    tile({ ...picture, thumbnail: picture.image, box: isReference && reference.box }, { badge, plain: true, press }),
    h("div.standings", {}, caption));
  card.classList.toggle("is-reference", isReference);
  card.classList.toggle("is-target", isTarget);
  return card;
}

function besideMenu() {
  const others = state.info.composers.filter(({ key }) => key !== state.view.settings.composer);
  const onchange = ({ target }) => {
    writeAddress({ beside: target.value });
    readAgain();
  };
  return h("select", { id: "beside", "aria-label": "A second search method", "data-key": "beside", onchange },
    option("", "A second method…", at.beside), others.map(({ key, title }) => option(key, `Beside ${title}`, at.beside)));
}

export function compareHeading() {
  if (at.writing) return pairForm();
  const { wanted, standings, subset } = state.view;
  const heading = wanted ? `Ranked for “${wanted}”` : "Ranked by likeness to the reference";
  return [
    h("h2", {}, standings[0].problem ? "Not ranked yet" : heading),
    standings.map(({ title, problem }) => problem && h("p.fine", {}, `${title}: ${problem}`)),
    subset?.for_training && h("p.fine", {}, "This subset is from the train split, so a trained composer has seen its answers."),
    revealPanel(),
    h("div.row.compare-tools", {}, besideMenu(), button("Write a pair", () => go({ writing: 1 }))),
  ];
}

// The reference comes first, even if it is not pinned itself, and then the others by rank.
export function comparedPictures() {
  const { reference, pins = [], standings } = state.view ?? {};
  if (!pins.length) return [];
  const order = standings[0].ranks.map(({ id }) => id);
  const others = pins.filter(({ id }) => id !== reference?.id).sort((a, b) => order.indexOf(a.id) - order.indexOf(b.id));
  return reference?.image ? [reference, ...others] : others;
}

export function comparePage() {
  const { view } = state;
  if (!view?.pins.length) {
    const from = view?.reference?.thumbnail && !view.reference.upload && view.reference.id;
    return [
      h("div.empty.column", {},
        h("p", {}, "Nothing is pinned. Pin the six look-alikes of any picture, or tick a few results, and see whether a sentence can tell them apart."),
        from && button("Pin the six around the reference", () => pinAround(from), "primary.centre")),
      savedPanel(),
    ];
  }
  return [
    fitToWindow(h("div.six", {}, comparedPictures().map(contender))),
    !at.writing && h("p.fine", {}, "The rank among the pinned is what RecallSubset counts. The overall rank, in the whole collection, is what Recall counts."),
    h("div.panels", {}, graphPanel(), savedPanel()),
  ];
}
