// A dataset's subsets, page by page or from a number on.

import { at } from "./address.js";
import { pinAndCompare } from "./dialogue.js";
import { button, counted, h, toast } from "../common/dom.js";
import { ask, query } from "../common/net.js";
import { go, mirroredList, state, whileBusy } from "./state.js";
import { thumbnail } from "./tiles.js";

const PAGE = 12;
const MOST = 120; // As many as the server gives at once.
const listed = mirroredList(() => at.tab === "subsets" && `api/subsets${query({ first: at.first, count: at.subsets })}`);

const number = h("input.field.number", { type: "number", required: true, "aria-label": "Subset number" });
const onsubmit = (event) => {
  event.preventDefault();
  const first = number.valueAsNumber;
  // Asked first, so that a number which no subset has never gets into the address.
  whileBusy(() => ask(`api/subsets${query({ first, count: 1 })}`).then(() => go({ first, subsets: "" }), (error) => toast(error.message)));
};
const jump = h("form.row", { onsubmit }, number, h("button.button.small", {}, "Go to subset"));

function card({ id, pairs, members, for_training }) {
  const ids = members.map((each) => each.id);
  return h("button.card.subset", { "data-key": `subset ${id}`, disabled: !ids.length, onclick: () => pinAndCompare({ do: "subset", ids }, ids[0]) },
    members.map((each) => thumbnail(each, "")),
    h("span.row.spread.fine", {}, `Subset ${id} · ${counted(pairs, "pair")}`,
      for_training && h("b.for-training", { title: "A trained composer has seen these pairs' answers" }, "train split")));
}

export function subsetsPage() {
  const { subsets = [], next = null } = listed.value ?? {};
  const more = subsets.length + PAGE > MOST ? { first: next, subsets: "" } : { subsets: subsets.length + PAGE };
  return [
    h("div.row.spread", {}, h("h2", {}, `${counted(state.info.subsets, "subset")} of look-alikes`), jump),
    !listed.value && listed.problem && h("p.banner.bad", {}, listed.problem),
    at.first && button("Back to the first", () => go({ first: "", subsets: "" }), "small.centre"),
    h("div.subsets", {}, subsets.map(card)),
    next !== null && button("Show more", () => go(more), "centre"),
  ];
}
