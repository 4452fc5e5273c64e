// One picture in a grid, with what can be done to it.

import { at, writeAddress } from "./address.js";
import { framed } from "./boxes.js";
import { act, pick, pinAround } from "./dialogue.js";
import { h, icon } from "../common/dom.js";
import { renderEnlarged } from "./enlarged.js";
import { isStarred, toggleStar } from "./stars.js";
import { go, keepAndRender, own, state } from "./state.js";

export function thumbnail(picture, alt = picture?.id, { lazy = false } = {}) {
  if (!picture || picture.missing) return h("span.blank", { title: picture?.id }, picture ? "missing" : "words");
  if (picture.box) return framed(picture.thumbnail, alt, picture.box).element;
  return h("img", { loading: lazy && "lazy", src: picture.thumbnail, alt });
}

export const like = (id) => act({ do: "like", text: id });

// A folded stack goes as a whole. Of one that is laid out, only that frame does.
export function reject(id) {
  const spread = state.view.results.filter(isSpread).map((top) => [top, ...(top.stack ?? [])].map((each) => each.id));
  const others = spread.find((frames) => frames.includes(id))?.filter((each) => each !== id) ?? [];
  const alone = others.length > 0;
  return act({ do: "reject", text: id, alone }, alone ? { spread: [...new Set([...at.spread, others[0]])] } : {});
}

// The page beneath is not drawn again, so that the focus can return to what was clicked.
export function showLarge({ id }) {
  writeAddress({ large: id });
  renderEnlarged();
}

export const isChosen = ({ id }) => own.chosen.some((each) => each.id === id);

export function toggleChosen(picture) {
  const { id, thumbnail } = picture;
  keepAndRender({ chosen: isChosen(picture) ? own.chosen.filter((each) => each.id !== id) : [...own.chosen, { id, thumbnail }] });
}

const isSpread = ({ id }) => at.spread.includes(id);

function stackButton(picture) {
  const { id, stack } = picture;
  const onclick = () => go({ spread: isSpread(picture) ? at.spread.filter((each) => each !== id) : [...at.spread, id] });
  const label = isSpread(picture) ? "Fold" : [stack.some(isStarred) && icon("star"), `+${stack.length} alike`];
  return h("button.badge.right", { title: "Its copies, and other frames of the same burst", "aria-expanded": String(isSpread(picture)), "data-key": `stack ${id}`, onclick }, label);
}

// `press` is what a click on the picture does, if that is not to go on from it.
export function tile(picture, { badge, result = false, plain = false, lazy = false, press } = {}) {
  const { id, stack = [] } = picture;
  const tool = (name, label, onclick, more) =>
    h("button", { title: label, "aria-label": `${label}: ${id}`, "data-key": `${name} ${id}`, onclick, ...more }, icon(name));
  const element = h("div.tile", { "data-id": id },
    h("button.pick", { title: `Go on from ${id}`, "data-key": `pick ${id}`, onclick: () => pick(id), ...press }, thumbnail(picture, id, { lazy })),
    badge,
    picture.offline && h("span.badge.away", {}, "Offline"),
    !plain && tool("star", "Star", () => toggleStar(picture), { class: "star", "aria-pressed": String(isStarred(picture)) }),
    stack.length > 0 && stackButton(picture),
    h("div.tools", {},
      tool("enlarge", "Enlarge", () => showLarge(picture)),
      !plain && [
        tool("six", "Pin its six look-alikes", () => pinAround(id)),
        tool("pin", "Choose for pinning", () => toggleChosen(picture), { "aria-pressed": String(isChosen(picture)) }),
        result && tool("plus", "Like this too", () => like(id)),
        result && tool("close", "Not this", () => reject(id)),
      ]));
  element.classList.toggle("stacked", stack.length > 0 && !isSpread(picture));
  element.classList.toggle("chosen", isChosen(picture));
  return element;
}

// The picture's tile, and those of its stack if that is laid out.
export const tilesOf = (picture, options) =>
  [tile(picture, options), isSpread(picture) && picture.stack?.map((each) => tile(each, { ...options, badge: null }))];

// Arrow keys move through a grid, whatever its number of columns.
export function moveWithArrows(event) {
  const grid = event.target.closest(".grid, .six");
  if (!grid || !event.target.matches(".pick")) return;
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  if (!step) return;
  event.preventDefault();
  const picks = [...grid.querySelectorAll(".pick")];
  (picks[picks.indexOf(event.target) + step] ?? (step < -1 ? document.getElementById("sentence") : null))?.focus();
}
