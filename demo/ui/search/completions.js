// People, albums and places that complete what is being typed. The box keeps the focus throughout.

import { $, fillOrHide, h } from "../common/dom.js";
import { iconOfKind } from "./labels.js";
import { ask, query } from "../common/net.js";
import { state } from "./state.js";

let offered = [];
let active = -1;
let asked = 0;

function show(completions, place = -1) {
  [offered, active] = [completions, place];
  const option = (each, number) =>
    h("li.row", { id: `completion-${number}`, role: "option", "aria-selected": String(number === active), onclick: () => accept(each) },
      iconOfKind(each.kind), h("span", {}, each.name), h("span.fine", {}, each.kind));
  fillOrHide($("completions"), offered.map(option));
  $("sentence").ariaExpanded = String(offered.length > 0);
  $("sentence").setAttribute("aria-activedescendant", active < 0 ? "" : `completion-${active}`);
}

function close() {
  asked += 1;
  show([]);
}

function accept({ sentence }) {
  $("sentence").value = sentence;
  $("sentence").dispatchEvent(new Event("input"));
  $("ask").requestSubmit();
}

async function offer() {
  const [mine, text] = [++asked, $("sentence").value];
  const found = text.trim() ? await ask(`api/completions${query({ text })}`).catch(() => []) : [];
  if (mine === asked) show(found);
}

function onkeydown(event) {
  if (!offered.length || event.isComposing) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) show(offered, (Math.max(active, step < 0 ? 0 : -1) + step + offered.length) % offered.length);
  else if (event.key === "Enter" && active >= 0) accept(offered[active]);
  else if (event.key === "Escape") close();
  else return;
  event.preventDefault();
  event.stopPropagation();
}

export function listenForCompletions() {
  if (!state.info.dates_and_places) return;
  const box = $("sentence");
  Object.assign(box, { ariaAutoComplete: "list", onkeydown, onblur: close });
  box.setAttribute("aria-controls", "completions");
  box.addEventListener("input", offer);
  $("ask").addEventListener("submit", close);
  $("completions").onmousedown = (event) => event.preventDefault();
}
