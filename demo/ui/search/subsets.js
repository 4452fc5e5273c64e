// A dataset's subsets, page by page or from a number on.

import { button, counted, h, toast } from "../common/dom.js";
import { ask, latest, query } from "../common/net.js";
import { pinAndCompare, state } from "./state.js";
import { thumbnail } from "./tiles.js";

const listed = { subsets: [], first: 0, next: null, asked: false };
const fetchPage = latest((from) => ask(`api/subsets${query(from)}`));

async function load(from, { append = false } = {}) {
  try {
    const { subsets, offset, next } = await fetchPage(from);
    Object.assign(listed, append ? { subsets: [...listed.subsets, ...subsets], next } : { subsets, first: offset, next });
    state.render();
  } catch (error) {
    toast(error.message);
  }
}

// For when pictures have come or gone.
export const forgetSubsets = () => (listed.asked = false);

const number = h("input.field.number", { type: "number", required: true, "aria-label": "Subset number" });
const onsubmit = (event) => {
  event.preventDefault();
  load({ number: number.valueAsNumber });
};
const jump = h("form.row", { onsubmit }, number, h("button.button.small", {}, "Go to subset"));

export function subsetsPage() {
  if (!listed.asked) load({ offset: listed.first });
  listed.asked = true;
  const open = (ids) => pinAndCompare({ do: "subset", ids }, ids[0]);
  return [
    h("div.row.spread", {}, h("h2", {}, `${counted(state.info.subsets, "subset")} of look-alikes`), jump),
    listed.first > 0 && button("Back to the first", () => load({ offset: 0 }), "small.centre"),
    h("div.subsets", {}, listed.subsets.map(({ id, pairs, members }) =>
      h("button.card.subset", { "data-key": `subset ${id}`, disabled: !members.length, onclick: () => open(members.map((each) => each.id)) },
        members.map((each) => thumbnail(each, "")),
        h("span.fine", {}, `Subset ${id} · ${counted(pairs, "pair")}`)))),
    listed.next !== null && button("Show more", () => load({ offset: listed.next }, { append: true }), "centre"),
  ];
}
