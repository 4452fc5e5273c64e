// The menu: Search and Shortlist for everyone, and the research tools folded under one entry.

import { $, fill, h, icon } from "../../common/dom.js";
import { address, PAGE_LINKS } from "../host/address.js";
import * as server from "../host/server.js";
import { navigate } from "../model/navigation.js";
import { loadShortlist, shortlist } from "../model/stars.js";
import { session, state, updateSessionAndRender } from "../model/state.js";

let isUsedForResearch = false; // True on a dataset, or with a study.
let drawnKey = "";

export async function loadMenu() {
  isUsedForResearch = await server.isUsedForResearch().catch(() => false);
}

function showTab(tab) {
  if (tab === "shortlist") loadShortlist();
  navigate({ tab, writing: "" });
}

function tabButton(tab, otherAttributes, ...label) {
  const attributes = {
    "aria-current": address.tab === tab && "page",
    "data-key": `tab ${tab}`,
    onclick: () => showTab(tab),
    ...otherAttributes,
  };
  return h("button", attributes, label);
}

function researchTools(isOpen) {
  const onclick = () => updateSessionAndRender({ research: !isOpen });
  const toggle = h(
    "button",
    {
      "aria-expanded": String(isOpen),
      "aria-label": "Research tools",
      "data-key": "research",
      onclick,
    },
    h("span.word", {}, "Research tools"),
    icon(isOpen ? "previous" : "next"),
  );
  const group = { role: "group", "aria-label": "Research tools" };
  if (!isOpen) return h("div.research", group, toggle);
  const hasSubsets = state.collection.subsets > 0;
  return h(
    "div.research.open",
    group,
    toggle,
    tabButton("compare", { title: "See how a sentence ranks a few look-alikes" }, "Compare"),
    hasSubsets && tabButton("subsets", { title: "The dataset's groups of look-alikes" }, "Subsets"),
    h("a", { href: PAGE_LINKS.judge, title: "Take part in a study" }, "Judge"),
    h("a", { href: PAGE_LINKS.results, title: "A study's results, for its researcher" }, "Results"),
  );
}

export function renderMenu() {
  const startsOpen = isUsedForResearch || state.collection.subsets > 0 || address.tab === "compare";
  const isOpen = session.research ?? startsOpen;
  const starCount = shortlist.pictures.size;
  const key = JSON.stringify([isOpen, address.tab, starCount]);
  if (key === drawnKey) return;
  drawnKey = key;
  const shortlistLabel = [
    icon("star"),
    h("span.word", {}, "Shortlist"),
    h("span", { id: "star-count" }, String(starCount || "")),
  ];
  fill(
    $("menu"),
    tabButton("search", {}, "Search"),
    tabButton("shortlist", { "aria-label": "Shortlist" }, shortlistLabel),
    researchTools(isOpen),
  );
}
