// The pinned pictures side by side, with their ranks among themselves and in the whole collection.

import { button, h, option } from "./dom.js";
import { askedPair, graphPanel } from "./dataset.js";
import { change, pinAround, read, state } from "./state.js";
import { tile } from "./tiles.js";
import { writingPanel } from "./writing.js";

function standing({ title, ranks, problem }, id, named) {
  const place = ranks.findIndex((each) => each.id === id);
  if (place < 0) return problem && h("p.standing.soft", {}, `${title}: not ranked`);
  const { score, whole } = ranks[place];
  const overall = whole ? `#${whole.toLocaleString("en")}` : `below #${state.view.whole_depth.toLocaleString("en")}`;
  return h(place ? "p.standing" : "p.standing.first", {},
    h("b", {}, `#${place + 1}`),
    h("span", {}, `${overall} in the whole collection`, h("br"),
      h("span.soft", {}, `${named ? `${title} · ` : ""}score ${score.toFixed(3)}`)));
}

function contender(picture) {
  const { reference, standings } = state.view;
  const isReference = picture.id === reference?.id;
  const pair = askedPair();
  const isTarget = pair?.id === state.revealed && pair.target === picture.id;
  const badge = isTarget && h("span.badge.good", {}, "Target");
  const card = h("div.card.contender", {},
    tile({ ...picture, thumbnail: picture.image }, { badge, plain: true }),
    isReference
      ? h("p.standing", {}, h("span", {}, h("strong", {}, "Reference"), h("br"), h("span.soft", {}, "left out of the ranking")))
      : standings.map((each) => standing(each, picture.id, standings.length > 1)));
  card.classList.toggle("is-reference", isReference);
  card.classList.toggle("is-target", isTarget);
  return card;
}

function rivalMenu() {
  const others = state.info.composers.filter(({ key }) => key !== state.view.settings.composer);
  const onchange = ({ target }) => {
    state.rival = target.value;
    change(() => read(state.view.id));
  };
  return h("label.row.fine", {}, "Beside",
    h("select", { id: "rival", "data-key": "rival", onchange },
      option("", "no other composer", state.rival), others.map(({ key, title }) => option(key, title, state.rival))));
}

export function comparePage() {
  const { view } = state;
  if (!view?.pins.length) {
    const from = view?.reference?.thumbnail && !view.reference.upload && view.reference.id;
    return h("div.empty.column", {},
      h("p", {}, "Nothing is pinned. Pin the six look-alikes of any picture, or tick a few results, and see whether a sentence can tell them apart."),
      from && button("Pin the six around the reference", () => pinAround(from), "primary.centre"));
  }
  const order = [view.reference?.id, ...view.standings[0].ranks.map((each) => each.id)];
  const pins = view.pins.toSorted((a, b) => order.indexOf(a.id) - order.indexOf(b.id));
  const heading = view.sentence ? `Ranked for “${view.sentence}”` : "Ranked by likeness to the reference";
  return [
    h("div.row.spread", {}, h("h2", {}, view.standings[0].problem ? "Not ranked yet" : heading), rivalMenu()),
    view.standings.map(({ title, problem }) => problem && h("p.fine", {}, `${title}: ${problem}`)),
    h("div.six", {}, pins.map(contender)),
    h("p.fine", {}, "The rank among the pinned is what RecallSubset counts. The rank in the whole collection is what Recall counts."),
    h("div.panels", {}, graphPanel(), writingPanel()),
  ];
}
