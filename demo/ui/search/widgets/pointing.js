// Lets the person point at a part of the reference: on the side panel's picture, or in a dialog.

import { button, h, icon } from "../../common/dom.js";
import { openDialog } from "../../common/focus.js";
import { clamp } from "../../common/numbers.js";
import { imageAddress, thumbnailAddress } from "../host/server.js";
import { changeView, send } from "../model/dialogue.js";
import { currentComposer, state } from "../model/state.js";
import { BoxedPicture, roundedFraction } from "./boxes.js";

const KEY_STEP = 0.05;
const MIDDLE_BOX = [0.25, 0.25, 0.75, 0.75];
const ARROWS = {
  ArrowLeft: { across: -KEY_STEP, down: 0 },
  ArrowRight: { across: KEY_STEP, down: 0 },
  ArrowUp: { across: 0, down: -KEY_STEP },
  ArrowDown: { across: 0, down: KEY_STEP },
};

// A part is encoded like an upload, so it needs a composer that takes uploads.
export function canPoint() {
  return Boolean(state.view?.reference?.image) && currentComposer().uploads;
}

// A box of null means the whole picture.
function pointAt(picture, box) {
  return changeView(() => {
    // A pick or another click may have got in first.
    const { reference } = state.view ?? {};
    const isSamePicture = reference?.image === picture.image;
    if (!isSamePicture || String(reference.box ?? null) === String(box)) return state.view;
    return send(state.view, { do: "point", box });
  });
}

export function draggableReference(reference) {
  const picture = new BoxedPicture(thumbnailAddress(reference), reference.id, reference.box);
  async function onBox(box) {
    const isAccepted = await pointAt(reference, box);
    if (!isAccepted) picture.show(reference.box);
  }
  picture.listenForDrags(onBox, { byTouch: false });
  return picture.element;
}

function movedBox([left, top, right, bottom], arrow) {
  const across = clamp(arrow.across, -left, 1 - right);
  const down = clamp(arrow.down, -top, 1 - bottom);
  return [left + across, top + down, right + across, bottom + down].map(roundedFraction);
}

function resizedBox([left, top, right, bottom], arrow) {
  const newRight = Math.max(right + arrow.across, left + KEY_STEP);
  const newBottom = Math.max(bottom + arrow.down, top + KEY_STEP);
  return [left, top, newRight, newBottom].map(roundedFraction);
}

export function openPointingDialog() {
  const { reference } = state.view;
  const picture = new BoxedPicture(
    imageAddress(reference),
    `Reference: ${reference.id}`,
    reference.box,
  );
  const announcement = h("span.unseen", { role: "status" });
  const useButton = button("Use this part", () => finish(picture.box), "primary");
  useButton.disabled = !reference.box;

  function finish(box) {
    dialog.close();
    pointAt(reference, box);
  }

  function showBox(box) {
    const [left, top, right, bottom] = box.map((edge) => Math.round(100 * edge));
    picture.show(box);
    useButton.disabled = false;
    announcement.textContent = `From ${left}% to ${right}% across, and from ${top}% to ${bottom}% down.`;
  }

  function onkeydown(event) {
    const arrow = ARROWS[event.key];
    const { box } = picture;
    if (event.key === "Enter") {
      event.preventDefault();
      if (box && !event.repeat) finish(box);
    } else if (arrow) {
      event.preventDefault();
      if (!box) showBox(MIDDLE_BOX);
      else if (event.shiftKey) showBox(resizedBox(box, arrow));
      else showBox(movedBox(box, arrow));
    }
  }

  const pane = h(
    "div.pane",
    {
      tabindex: 0,
      autofocus: true,
      role: "application",
      "aria-label": "The reference",
      "aria-describedby": "pointing-help",
      onkeydown,
    },
    picture.element,
  );
  const help = h(
    "p",
    { id: "pointing-help" },
    h("strong", {}, "Drag a box around what you mean. "),
    h("span.fine.keys", {}, "Or move one with the arrow keys, and size it with Shift."),
  );
  const buttons = h(
    "span.row.push",
    {},
    reference.box && button("Whole picture", () => finish(null), "plain"),
    button("Cancel", () => dialog.close(), "plain"),
    useButton,
  );
  const dialog = h(
    "dialog.viewer.pointing",
    { "aria-label": "Point at a part" },
    pane,
    h("div.row.controls", {}, help, buttons),
    announcement,
  );
  picture.listenForDrags(showBox, { byTouch: true });
  openDialog(dialog);
}

function openButton(label, text) {
  const attributes = {
    "data-key": "point open",
    "aria-label": label,
    disabled: !canPoint(),
    onclick: openPointingDialog,
  };
  return h("button", attributes, icon("part"), text);
}

// The chip that offers pointing, or shows that a part is in use.
export function pointingChip() {
  const { reference } = state.view;
  if (reference?.box) {
    const label = "Use the whole picture";
    const onclick = () => pointAt(reference, null);
    const clearButton = h(
      "button",
      { "data-key": "point clear", title: label, "aria-label": label, onclick },
      icon("close"),
    );
    return h(
      "span.chip.split.pointed",
      {},
      openButton("Point at another part", "this part"),
      clearButton,
    );
  }
  if (!canPoint()) return null;
  const text = h("span.wide-only", {}, "Point at a part");
  return h("span.chip.split.plain", {}, openButton("Point at a part", text));
}
