// A box on a picture: showing one, and dragging one. A box is [left, top, right, bottom] in shares.

import { h, svg } from "../common/dom.js";

const SMALLEST_DRAG = 10; // In pixels. Less than this either way is a click or a slip.
export const clamp = (value, least = 0, most = 1) => Math.min(Math.max(value, least), most);

// The whole picture, never cropped, under a drawing that is fitted to its frame in the same way.
export function framed(source, alt, box = null) {
  const image = h("img", { src: source, alt, draggable: "false" });
  const [shade, outline] = [svg("path"), svg("rect")];
  const drawing = svg("svg", { "aria-hidden": "true" }, shade, outline);
  const element = h("span.framed", {}, image, drawing);

  function show(shown) {
    box = shown;
    const { naturalWidth: width, naturalHeight: height } = image;
    element.classList.toggle("boxed", Boolean(box && width));
    if (!box || !width) return;
    const [left, top, right, bottom] = box.map((share, edge) => share * (edge % 2 ? height : width));
    drawing.setAttribute("viewBox", `0 0 ${width} ${height}`);
    shade.setAttribute("d", `M0 0H${width}V${height}H0zM${left} ${top}H${right}V${bottom}H${left}z`);
    for (const [name, value] of Object.entries({ x: left, y: top, width: right - left, height: bottom - top })) outline.setAttribute(name, value);
  }

  // Where the picture itself lies in the window, without the margins that fitting it leaves.
  function area() {
    const frame = image.getBoundingClientRect();
    const scale = Math.min(frame.width / image.naturalWidth, frame.height / image.naturalHeight);
    const [width, height] = [image.naturalWidth * scale, image.naturalHeight * scale];
    return { x: frame.x + (frame.width - width) / 2, y: frame.y + (frame.height - height) / 2, width, height };
  }

  image.onload = () => show(box);
  show(box);
  return { element, show, area, box: () => box };
}

// `onbox` hears of each finished drag. Without `touch`, a finger scrolls the page instead.
export function dragBoxes(frame, onbox, { touch }) {
  const { element } = frame;
  let drag = null;
  let dragged = false;

  function boxTo(event) {
    const { x, y, width, height } = frame.area();
    const span = (axis, origin, length) =>
      [drag.start, event].map((each) => Number(clamp((each[axis] - origin) / length).toFixed(4))).sort((a, b) => a - b);
    const [[left, right], [top, bottom]] = [span("clientX", x, width), span("clientY", y, height)];
    return Math.min((right - left) * width, (bottom - top) * height) >= SMALLEST_DRAG ? [left, top, right, bottom] : null;
  }

  element.onpointerdown = (event) => {
    dragged = false;
    if (event.button || !event.isPrimary || (event.pointerType === "touch" && !touch)) return;
    drag = { start: event, before: frame.box() };
    element.setPointerCapture(event.pointerId);
  };
  element.onpointermove = (event) => {
    if (event.pointerId !== drag?.start.pointerId) return;
    const box = boxTo(event);
    dragged ||= Math.hypot(event.clientX - drag.start.clientX, event.clientY - drag.start.clientY) >= SMALLEST_DRAG;
    frame.show(box ?? drag.before);
  };
  element.onpointerup = element.onpointercancel = (event) => {
    if (event.pointerId !== drag?.start.pointerId) return;
    const box = event.type === "pointerup" ? boxTo(event) : null;
    frame.show(box ?? drag.before);
    drag = null;
    if (box) onbox(box);
  };
  // The browser ends a drag with a click, which is not meant for a button around the picture.
  element.onclick = (event) => {
    if (dragged) event.stopPropagation();
  };
}
