// The pages: Search and Shortlist for everyone, and those for research under one entry.

import { at } from "./address.js";
import { $, fill, h, icon } from "../common/dom.js";
import { ask } from "../common/net.js";
import { readShortlist, shortlist } from "./stars.js";
import { go, keepAndRender, own, state } from "./state.js";

let isForResearch = false; // On a dataset, or with a study.
let drawn = "";

export async function loadMenu() {
  isForResearch = await ask("api/research").catch(() => false);
}

function show(tab) {
  if (tab === "shortlist") readShortlist();
  go({ tab, writing: "" });
}

export function renderMenu() {
  const isOpen = own.research ?? (isForResearch || state.info.subsets > 0 || at.tab === "compare");
  const [stars, key] = [shortlist.tiles.size, JSON.stringify([isOpen, at.tab, shortlist.tiles.size])];
  if (key === drawn) return;
  drawn = key;
  const tab = (name, attributes, ...label) =>
    h("button", { "aria-current": at.tab === name && "page", "data-key": `tab ${name}`, onclick: () => show(name), ...attributes }, label);
  fill($("menu"),
    tab("search", {}, "Search"),
    tab("shortlist", { "aria-label": "Shortlist" }, icon("star"), h("span.word", {}, "Shortlist"), h("span", { id: "star-count" }, String(stars || ""))),
    h(isOpen ? "div.research.open" : "div.research", { role: "group", "aria-label": "Research tools" },
      h("button", { "aria-expanded": String(isOpen), "aria-label": "Research tools", "data-key": "research", onclick: () => keepAndRender({ research: !isOpen }) },
        h("span.word", {}, "Research tools"), icon(isOpen ? "previous" : "next")),
      isOpen && [
        tab("compare", { title: "See how a sentence ranks a few look-alikes" }, "Compare"),
        state.info.subsets > 0 && tab("subsets", { title: "The dataset's groups of look-alikes" }, "Subsets"),
        h("a", { href: "judge?menu", title: "Take part in a study" }, "Judge"),
        h("a", { href: "results", title: "A study's results, for its researcher" }, "Results"),
      ]));
}
