// Marks, on every result, the part that best fits the chip to which the person is attending.
//
// An element stands for a chip, or for another reason, if it has that one's key as data-marks.

import { $, h, icon, toast } from "../../common/dom.js";
import { askForMarks } from "../model/reasons.js";
import { state } from "../model/state.js";
import { markPicture } from "./boxes.js";

// Follows which key within `root` is hovered over, has the keyboard's focus, or was tapped.
// A tap counts only on a button with aria-pressed, and holds until the next.
export class Attention {
  #root;
  #onChange;
  #keys = { hovered: null, focused: null, tapped: null };

  constructor(root, onChange) {
    this.#root = root;
    this.#onChange = onChange;
    const keyAt = (event) => event.target.closest("[data-marks]")?.dataset.marks ?? null;
    root.addEventListener("pointerover", (event) => {
      if (event.pointerType !== "touch") this.#update({ hovered: keyAt(event) });
    });
    root.addEventListener("pointerleave", () => this.#update({ hovered: null }));
    root.addEventListener("focusin", (event) => {
      this.#update({ focused: event.target.matches(":focus-visible") ? keyAt(event) : null });
    });
    root.addEventListener("focusout", () => this.#update({ focused: null }));
    root.addEventListener("click", (event) => {
      const key = keyAt(event);
      if (!key || !event.target.closest("[aria-pressed]")) return;
      this.#update({ tapped: key === this.#keys.tapped ? null : key });
    });
  }

  get key() {
    return this.#keys.hovered ?? this.#keys.focused ?? this.#keys.tapped;
  }

  get isTapped() {
    return this.key !== null && this.key === this.#keys.tapped;
  }

  #update(changes) {
    const before = JSON.stringify(this.#keys);
    Object.assign(this.#keys, changes);
    if (JSON.stringify(this.#keys) === before) return;
    this.showOnElements();
    this.#onChange();
  }

  showOnElements() {
    for (const element of this.#root.querySelectorAll("[data-marks]")) {
      const key = element.dataset.marks;
      const toggle = element.querySelector("[aria-pressed]");
      element.classList.toggle("marking", key === this.key);
      if (toggle) toggle.ariaPressed = String(key === this.#keys.tapped);
    }
  }

  forget() {
    this.#keys = { hovered: null, focused: null, tapped: null };
  }
}

let attention = null;
let markedGoal = "";
let latestDrawing = 0;

export function canMark({ kind }) {
  return state.collection.has_parts && (kind === "want" || kind === "avoid");
}

// A finger cannot hover, and a tap on a chip's words corrects them. So it gets a button of its own.
export function markButton(name, place) {
  const attributes = {
    "aria-label": `Show where “${name}” fits`,
    "aria-pressed": "false",
    "data-key": `mark ${place}`,
    "data-repeats": true,
  };
  return h("button.mark-toggle", attributes, icon("search"));
}

function drawBoxes(boxes) {
  for (const tile of $("content").querySelectorAll(".tile")) {
    const image = tile.querySelector(".pick > img");
    if (image) markPicture(image, Object.hasOwn(boxes, tile.dataset.id) && boxes[tile.dataset.id]);
  }
}

// Returns the boxes that it drew, or null if there was no chip or a later drawing overtook it.
async function drawMarks() {
  latestDrawing += 1;
  const drawing = latestDrawing;
  const reply = attention.key && state.view && askForMarks(attention.key);
  drawBoxes(reply?.value ?? {});
  if (!reply) return null;
  const boxes = await reply.arrival;
  if (drawing !== latestDrawing) return null;
  drawBoxes(boxes);
  return boxes;
}

async function followAttention() {
  const boxes = await drawMarks();
  const hasNone = boxes && Object.keys(boxes).length === 0;
  if (hasNone && attention.isTapped) toast("No part of these pictures can be marked for that.");
}

export function listenForMarks() {
  attention = new Attention($("frame"), followAttention);
}

// Call it once the page is drawn. Marks outlast "More results", but not a change of the goal.
export function renderMarks() {
  const { view } = state;
  const goal = JSON.stringify([view?.id, view?.step, view?.chips.map(({ key }) => key)]);
  if (goal !== markedGoal) attention.forget();
  markedGoal = goal;
  attention.showOnElements();
  if (attention.key) drawMarks();
  else latestDrawing += 1;
}
