// The Subsets tab: a dataset's subsets, page by page or from a number on.

import { button, counted, h, toastError } from "../../common/dom.js";
import { address } from "../host/address.js";
import * as server from "../host/server.js";
import { pinAndCompare } from "../model/dialogue.js";
import { navigate, ServerList } from "../model/navigation.js";
import { state, whileBusy } from "../model/state.js";
import { thumbnail } from "../widgets/tiles.js";

const PAGE_SIZE = 12;
const MOST_SHOWN = 120; // The server's limit for one request. The next ones then take their place.

const listing = new ServerList({
  query: () =>
    address.tab === "subsets" ? { first: address.first, count: address.subsets } : null,
  request: server.listSubsets,
});

function listFrom(first) {
  return navigate({ first, subsets: "" });
}

// The server is asked first, so that a number which no subset has never gets into the address.
function jumpToNumber(event) {
  event.preventDefault();
  const first = numberField.valueAsNumber;
  whileBusy(() => server.listSubsets({ first, count: 1 }).then(() => listFrom(first), toastError));
}

// These are made once, so that a render keeps what is typed.
const numberField = h("input.field.number", {
  type: "number",
  required: true,
  "aria-label": "Subset number",
});
const jumpForm = h(
  "form.row",
  { onsubmit: jumpToNumber },
  numberField,
  h("button.button.small", {}, "Go to subset"),
);

function subsetCard({ id, pairs, members, for_training }) {
  const ids = members.map((member) => member.id);
  const onclick = () => pinAndCompare({ do: "subset", ids }, ids[0]);
  const trainingMark =
    for_training &&
    h(
      "b.for-training",
      { title: "A trained composer has seen these pairs' answers" },
      "train split",
    );
  return h(
    "button.card.subset",
    { "data-key": `subset ${id}`, disabled: ids.length === 0, onclick },
    members.map((member) => thumbnail(member, "")),
    h("span.row.spread.fine", {}, `Subset ${id} · ${counted(pairs, "pair")}`, trainingMark),
  );
}

function showMore({ subsets, next }) {
  const count = subsets.length + PAGE_SIZE;
  if (count > MOST_SHOWN) listFrom(next);
  else navigate({ subsets: count });
}

export function subsetsTab() {
  const page = listing.value ?? { subsets: [], next: null };
  const title = h("h2", {}, `${counted(state.collection.subsets, "subset")} of look-alikes`);
  return [
    h("div.row.spread", {}, title, jumpForm),
    !listing.value && listing.problem && h("p.banner.bad", {}, listing.problem),
    address.first && button("Back to the first", () => listFrom(""), "small.centre"),
    h("div.subsets", {}, page.subsets.map(subsetCard)),
    page.next !== null && button("Show more", () => showMore(page), "centre"),
  ];
}
