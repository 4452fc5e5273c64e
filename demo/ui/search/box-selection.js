// Pointing at a part of the reference: on the side panel's picture, or on a large one.

import { clamp, dragBoxes, framed } from "./boxes.js";
import { change, post } from "./dialogue.js";
import { button, h, icon } from "../common/dom.js";
import { openDialog } from "../common/focus.js";
import { currentComposer, state } from "./state.js";

const KEY_STEP = 0.05;
const MIDDLE = [0.25, 0.25, 0.75, 0.75];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// A part is encoded as an upload is, so it needs a composer that takes those.
export const canPoint = () => Boolean(state.view?.reference?.image) && currentComposer().uploads;

// By the time that it is sent, a pick or another click may have got in first.
const point = (picture, box) => change(() => {
  const now = state.view?.reference;
  const applies = now?.image === picture.image && String(now.box ?? null) !== String(box);
  return applies ? post(state.view, { do: "point", box }) : state.view;
});

export function draggableReference(reference) {
  const frame = framed(reference.thumbnail, reference.id, reference.box);
  dragBoxes(frame, async (box) => (await point(reference, box)) || frame.show(reference.box), { touch: false });
  return frame.element;
}

function nudged([left, top, right, bottom], [across, down], resize) {
  const along = (start, end, by) => {
    if (resize) return [start, clamp(end + by, start + KEY_STEP)];
    const shift = clamp(by, -start, 1 - end);
    return [start + shift, end + shift];
  };
  [[left, right], [top, bottom]] = [along(left, right, across * KEY_STEP), along(top, bottom, down * KEY_STEP)];
  return [left, top, right, bottom].map((edge) => Number(clamp(edge).toFixed(4)));
}

export function openPointing() {
  const { reference } = state.view;
  const frame = framed(reference.image, `Reference: ${reference.id}`, reference.box);
  const finish = (box) => {
    dialog.close();
    point(reference, box);
  };
  const use = Object.assign(button("Use this part", () => finish(frame.box()), "primary"), { disabled: !reference.box });
  const spoken = h("span.unseen", { role: "status" });

  function choose(box) {
    const [left, top, right, bottom] = box.map((edge) => Math.round(100 * edge));
    frame.show(box);
    use.disabled = false;
    spoken.textContent = `From ${left}% to ${right}% across, and from ${top}% to ${bottom}% down.`;
  }

  function onkeydown(event) {
    const [arrow, box] = [ARROWS[event.key], frame.box()];
    if (!arrow && event.key !== "Enter") return;
    event.preventDefault();
    if (arrow) choose(box ? nudged(box, arrow, event.shiftKey) : MIDDLE);
    else if (box && !event.repeat) finish(box);
  }

  const dialog = h("dialog.viewer.pointing", { "aria-label": "Point at a part" },
    h("div.pane", { tabindex: 0, autofocus: true, role: "application", "aria-label": "The reference", "aria-describedby": "pointing-help", onkeydown }, frame.element),
    h("div.row.controls", {},
      h("p", { id: "pointing-help" }, h("strong", {}, "Drag a box around what you mean. "),
        h("span.fine.keys", {}, "Or move one with the arrow keys, and size it with Shift.")),
      h("span.row.push", {}, reference.box && button("Whole picture", () => finish(null), "plain"), button("Cancel", () => dialog.close(), "plain"), use)),
    spoken);
  dragBoxes(frame, choose, { touch: true });
  openDialog(dialog);
}

export function pointingChip() {
  const { reference } = state.view;
  if (!reference?.box && !canPoint()) return null;
  const open = h("button", { "data-key": "point open", "aria-label": reference.box ? "Point at another part" : "Point at a part", disabled: !canPoint(), onclick: openPointing },
    icon("part"), reference.box ? "this part" : h("span.wide-only", {}, "Point at a part"));
  return h(reference.box ? "span.chip.split.pointed" : "span.chip.split.plain", {}, open,
    reference.box && h("button", { "data-key": "point clear", title: "Use the whole picture", "aria-label": "Use the whole picture", onclick: () => point(reference, null) }, icon("close")));
}
