// One picture in a grid, with what can be done to it.

import { framed } from "./boxes.js";
import { button, fill, h, icon } from "../common/dom.js";
import { ask, query } from "../common/net.js";
import { canPoint, openPointing } from "./box-selection.js";
import { isStarred, toggleStar } from "./stars.js";
import { act, pick, pinAround, state } from "./state.js";
import { openViewer } from "../common/viewer.js";

export function thumbnail(picture, alt = picture?.id) {
  if (!picture || picture.missing) return h("span.blank", { title: picture?.id }, picture ? "missing" : "words");
  if (picture.box) return framed(picture.thumbnail, alt, picture.box).element;
  return h("img", { src: picture.thumbnail, alt });
}

const reject = (id) => act({ do: "reject", text: id });

// It leaves the enlarged view open, so that one can go through the pictures and star several.
function starButton(picture) {
  const show = () => (element.ariaPressed = String(isStarred(picture)));
  const element = button([icon("star"), h("span", {}, "Star")], () => {
    toggleStar(picture).then(show);
    show();
  }, "small.star");
  element.ariaLabel = "Star";
  element.dataset.staysOpen = "";
  show();
  return element;
}

function factsOf({ id, upload, offline }) {
  const line = h("span.facts");
  const show = ({ facts }) => fill(line, [offline && "Offline: this is its thumbnail", ...facts].filter(Boolean).join(" · "));
  if (!upload) ask(`api/info${query({ id })}`).then(show, () => {});
  return line;
}

function actionsOn(picture, result) {
  const file = picture.upload ? picture.image : `api/save${query({ id: picture.id })}`;
  return [
    !picture.upload && starButton(picture),
    !picture.offline && h("a.button.small", { href: file, download: picture.upload ? "upload.jpg" : "" }, "Save"),
    canPoint() && picture.image === state.view.reference.image && button([icon("part"), "Point at a part"], openPointing),
    !picture.upload && [
      button("Pin its six look-alikes", () => pinAround(picture.id)),
      button(state.chosen.has(picture.id) ? "Do not pin" : "Choose for pinning", () => toggleChosen(picture)),
      result && button("Not this", () => reject(picture.id)),
      picture.id !== state.view?.reference?.id && button("Use as reference", () => pick(picture.id), "small.primary"),
    ],
  ];
}

// Next and previous go through `among`. Side by side starts with the reference on the left.
export function showLarge(picture, among = [picture], result = false) {
  const all = among.flatMap((each) => [each, ...(each.stack ?? [])]);
  const reference = state.view?.reference;
  openViewer(all.map((each) => ({ source: each.image, name: each.id, about: () => factsOf(each) })), all.findIndex(({ id }) => id === picture.id), {
    held: reference?.image && { source: reference.image, name: `Reference: ${reference.id}` },
    actions: (place) => actionsOn(all[place], result),
  });
}

function toggleChosen(picture) {
  if (!state.chosen.delete(picture.id)) state.chosen.set(picture.id, picture);
  state.render();
}

export function tile(picture, { badge, result = false, plain = false, among = [picture] } = {}) {
  const { id, stack = [] } = picture;
  const chosen = state.chosen.has(id);
  const tool = (name, label, onclick, more) =>
    h("button", { title: label, "aria-label": `${label}: ${id}`, "data-key": `${name} ${id}`, onclick, ...more }, icon(name));
  const unstack = () => {
    const spread = [{ ...picture, stack: [] }, ...stack].map((each) => tile(each, { result, among }));
    element.replaceWith(...spread);
    spread[0].querySelector(".pick").focus();
  };
  const element = h("div.tile", { "data-id": id },
    h("button.pick", { title: `Go on from ${id}`, "data-key": `pick ${id}`, onclick: () => pick(id) }, thumbnail(picture)),
    badge,
    picture.offline && h("span.badge.away", {}, "Offline"),
    !plain && tool("star", "Star", () => toggleStar(picture), { class: "star", "aria-pressed": String(isStarred(picture)) }),
    stack.length > 0 &&
      h("button.badge.right", { title: "Show the copies and near-copies", onclick: unstack }, `+${stack.length} alike`),
    h("div.tools", {},
      tool("enlarge", "Enlarge", () => showLarge(picture, among, result)),
      !plain && [
        tool("six", "Pin its six look-alikes", () => pinAround(id)),
        tool("pin", "Choose for pinning", () => toggleChosen(picture), { "aria-pressed": String(chosen) }),
        result && tool("close", "Not this", () => reject(id)),
      ]));
  element.classList.toggle("stacked", stack.length > 0);
  element.classList.toggle("chosen", chosen);
  return element;
}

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
