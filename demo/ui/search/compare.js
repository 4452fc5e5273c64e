// The pinned pictures side by side, with their ranks among themselves and in the whole collection.

import { button, h, option } from "../common/dom.js";
import { askedPair, graphPanel } from "./dataset.js";
import { fitToWindow } from "./fit.js";
import { savedPanel } from "./saved-pairs.js";
import { change, pinAround, read, state } from "./state.js";
import { tile } from "./tiles.js";
import { writingPanel } from "./pair-form.js";

function standing({ title, ranks, problem }, id, named) {
  const place = ranks.findIndex((each) => each.id === id);
  if (place < 0) return problem && h("p.standing.soft", {}, `${title}: not ranked`);
  const { score, whole } = ranks[place];
  const overall = whole ? `#${whole.toLocaleString("en")}` : `below #${state.view.whole_depth.toLocaleString("en")}`;
  const scored = `score ${score.toFixed(3)}`;
  return h(place ? "p.standing" : "p.standing.first", { title: `${title} · ${overall} in the whole collection · ${scored}` },
    h("b", {}, `#${place + 1}`), h("span", {}, named && h("strong", {}, `${title} `), `${overall} overall`), h("span.soft", {}, scored));
}

function contender(picture, among) {
  const { reference, standings } = state.view;
  const isReference = picture.id === reference?.id;
  const pair = askedPair();
  const isTarget = pair?.id === state.revealed && pair.target === picture.id;
  const badge = isTarget && h("span.badge.good", {}, "Target");
  const card = h("div.card.contender", {},
    tile({ ...picture, thumbnail: picture.image, box: isReference && reference.box }, { badge, plain: true, among }),
    h("div.standings", {}, isReference
      ? h("p.standing", {}, h("strong", {}, "Reference"), h("span.soft", {}, "not ranked"))
      : standings.map((each) => standing(each, picture.id, standings.length > 1))));
  card.classList.toggle("is-reference", isReference);
  card.classList.toggle("is-target", isTarget);
  return card;
}

function besideMenu() {
  const others = state.info.composers.filter(({ key }) => key !== state.view.settings.composer);
  const onchange = ({ target }) => {
    state.beside = target.value;
    change(() => read(state.view.id, state.view.step));
  };
  return h("label.row.fine", {}, "Beside",
    h("select", { id: "beside", "data-key": "beside", onchange },
      option("", "no other composer", state.beside), others.map(({ key, title }) => option(key, title, state.beside))));
}

export function compareHeading() {
  const { sentence, standings } = state.view;
  const heading = sentence ? `Ranked for “${sentence}”` : "Ranked by likeness to the reference";
  return [
    h("div.row.spread", {}, h("h2", {}, standings[0].problem ? "Not ranked yet" : heading), besideMenu()),
    standings.map(({ title, problem }) => problem && h("p.fine", {}, `${title}: ${problem}`)),
  ];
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
  const order = [view.reference?.id, ...view.standings[0].ranks.map((each) => each.id)];
  const pins = view.pins.toSorted((a, b) => order.indexOf(a.id) - order.indexOf(b.id));
  return [
    fitToWindow(h("div.six", {}, pins.map((each) => contender(each, pins)))),
    h("p.fine", {}, "The rank among the pinned is what RecallSubset counts. The overall rank, in the whole collection, is what Recall counts."),
    h("div.panels", {}, graphPanel(), writingPanel(), savedPanel()),
  ];
}
