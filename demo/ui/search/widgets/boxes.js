// Draws a box on a picture, and lets the person drag one.
// A box is [left, top, right, bottom], each a fraction of the picture's width or height.

import { h, svg } from "../../common/dom.js";
import { clamp } from "../../common/numbers.js";

const SMALLEST_DRAG = 10; // In pixels. Less than this either way is a click or a slip.

export function roundedFraction(value) {
  return Number(clamp(value, 0, 1).toFixed(4));
}

// Makes an SVG's path shade all but the box, and its rect outline the box.
function drawBox(drawing, box, { naturalWidth: width, naturalHeight: height }) {
  const [shade, outline] = drawing.children;
  const left = box[0] * width;
  const top = box[1] * height;
  const right = box[2] * width;
  const bottom = box[3] * height;
  drawing.setAttribute("viewBox", `0 0 ${width} ${height}`);
  shade.setAttribute("d", `M0 0H${width}V${height}H0zM${left} ${top}H${right}V${bottom}H${left}z`);
  outline.setAttribute("x", left);
  outline.setAttribute("y", top);
  outline.setAttribute("width", right - left);
  outline.setAttribute("height", bottom - top);
}

function emptyDrawing(className) {
  return svg("svg", { class: className, "aria-hidden": "true" }, svg("path"), svg("rect"));
}

// Lays a box over an image that fills its positioned parent, in place of any earlier one.
// With no box, it only takes that away.
export function markPicture(image, box) {
  image.parentElement?.querySelector(":scope > .mark")?.remove();
  if (!box) return;
  const drawing = emptyDrawing("mark");
  image.after(drawing);

  function draw() {
    const isCropped = getComputedStyle(image).objectFit === "cover";
    drawing.setAttribute("preserveAspectRatio", isCropped ? "xMidYMid slice" : "xMidYMid meet");
    drawBox(drawing, box, image);
  }

  if (image.naturalWidth) draw();
  image.addEventListener("load", draw);
}

// A whole picture, never cropped, under a drawing that is fitted to the same frame.
export class BoxedPicture {
  #image;
  #drawing = emptyDrawing();

  constructor(source, alt, box = null) {
    this.#image = h("img", { src: source, alt, draggable: "false" });
    this.#image.onload = () => this.show(this.box);
    this.element = h("span.framed", {}, this.#image, this.#drawing);
    this.show(box);
  }

  // Draws this box, or none for null.
  show(box) {
    this.box = box;
    const canDraw = Boolean(box && this.#image.naturalWidth);
    this.element.classList.toggle("boxed", canDraw);
    if (canDraw) drawBox(this.#drawing, box, this.#image);
  }

  // Where the picture itself lies in the window, without the margins that fitting it leaves.
  #area() {
    const frame = this.#image.getBoundingClientRect();
    const { naturalWidth, naturalHeight } = this.#image;
    const scale = Math.min(frame.width / naturalWidth, frame.height / naturalHeight);
    const width = naturalWidth * scale;
    const height = naturalHeight * scale;
    const x = frame.x + (frame.width - width) / 2;
    const y = frame.y + (frame.height - height) / 2;
    return { x, y, width, height };
  }

  // The box between two pointer events, or null if it is too small.
  #boxBetween(start, end) {
    const { x, y, width, height } = this.#area();
    const left = roundedFraction((Math.min(start.clientX, end.clientX) - x) / width);
    const right = roundedFraction((Math.max(start.clientX, end.clientX) - x) / width);
    const top = roundedFraction((Math.min(start.clientY, end.clientY) - y) / height);
    const bottom = roundedFraction((Math.max(start.clientY, end.clientY) - y) / height);
    const shorterSide = Math.min((right - left) * width, (bottom - top) * height);
    return shorterSide >= SMALLEST_DRAG ? [left, top, right, bottom] : null;
  }

  // Calls `onBox(box)` after each drag. Without `byTouch`, a finger scrolls the page instead.
  listenForDrags(onBox, { byTouch }) {
    const { element } = this;
    let drag = null;
    let hasMoved = false;

    const finish = (event) => {
      if (event.pointerId !== drag?.start.pointerId) return;
      const box = event.type === "pointerup" ? this.#boxBetween(drag.start, event) : null;
      this.show(box ?? drag.oldBox);
      drag = null;
      if (box) onBox(box);
    };

    element.onpointerdown = (event) => {
      hasMoved = false;
      if (event.button || !event.isPrimary) return;
      if (event.pointerType === "touch" && !byTouch) return;
      drag = { start: event, oldBox: this.box };
      element.setPointerCapture(event.pointerId);
    };
    element.onpointermove = (event) => {
      if (event.pointerId !== drag?.start.pointerId) return;
      const distance = Math.hypot(
        event.clientX - drag.start.clientX,
        event.clientY - drag.start.clientY,
      );
      if (distance >= SMALLEST_DRAG) hasMoved = true;
      this.show(this.#boxBetween(drag.start, event) ?? drag.oldBox);
    };
    element.onpointerup = finish;
    element.onpointercancel = finish;
    // The browser ends a drag with a click, which is not meant for a button around the picture.
    element.onclick = (event) => {
      if (hasMoved) event.stopPropagation();
    };
  }
}
