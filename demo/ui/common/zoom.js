// Zooming and panning by wheel, pinch and drag. Every pane shows the same part of its picture.

const MOST = 8;
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export function sharedZoom(stage, onswipe) {
  // The shift is a share of a pane's size, so that it suits each pane alike.
  const view = { scale: 1, x: 0, y: 0 };
  const pointers = new Map();
  let travel = 0;

  function set(scale, x, y) {
    const room = (scale - 1) / 2;
    Object.assign(view, { scale, x: clamp(x, -room, room), y: clamp(y, -room, room) });
    stage.style.setProperty("--zoom", `translate(${100 * view.x}%, ${100 * view.y}%) scale(${scale})`);
    stage.classList.toggle("zoomed", scale > 1);
  }

  const paneOf = ({ target }) => (target.closest(".pane") ?? stage).getBoundingClientRect();

  // The point under the pointer stays where it is.
  function zoom(factor, event) {
    const box = event && paneOf(event);
    const [x, y] = box ? [(event.clientX - box.x) / box.width - 0.5, (event.clientY - box.y) / box.height - 0.5] : [0, 0];
    const scale = clamp(view.scale * factor, 1, MOST);
    const grown = scale / view.scale;
    set(scale, x + (view.x - x) * grown, y + (view.y - y) * grown);
  }

  stage.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoom(Math.exp(-clamp(event.deltaY, -100, 100) / 300), event);
  }, { passive: false });
  stage.onpointerdown = (event) => {
    travel = pointers.size ? NaN : 0; // A pinch is no swipe.
    pointers.set(event.pointerId, event);
  };
  stage.onpointermove = (event) => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    pointers.set(event.pointerId, event);
    const other = [...pointers.values()].find((each) => each.pointerId !== event.pointerId);
    const gap = ({ clientX, clientY }) => Math.hypot(clientX - other.clientX, clientY - other.clientY) || 1;
    if (other) return zoom(gap(event) / gap(before), other);
    const box = paneOf(event);
    travel += event.clientX - before.clientX;
    set(view.scale, view.x + (event.clientX - before.clientX) / box.width, view.y + (event.clientY - before.clientY) / box.height);
  };
  stage.onpointerup = stage.onpointercancel = stage.onpointerleave = (event) => {
    if (pointers.delete(event.pointerId) && view.scale === 1 && Math.abs(travel) > 60) onswipe(-Math.sign(travel));
  };
  return { zoom, reset: () => set(1, 0, 0) };
}
