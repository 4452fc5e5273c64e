// Pictures at the size of the window: one after another, or two side by side.

import { button, fill, h, icon } from "./dom.js";
import { keepingFocus } from "./focus.js";
import { sharedZoom } from "./zoom.js";

// A picture is {source, name, about}. "Side by side" keeps `held` on the left. "Keep this one" puts
// the shown picture there instead, so that any two can be compared.
export function openViewer(pictures, place, { held = null, actions = () => [], onstep = () => {}, onclose = () => {} } = {}) {
  let left = null;
  const stage = h("div.stage");
  const controls = h("div.row.controls");
  const dialog = h("dialog.viewer", { tabindex: -1, onclose: close, oncancel: close }, stage, controls);
  const zoom = sharedZoom(stage, step);

  // The dialog's own event comes too late for what a button inside it does next.
  function close() {
    if (!dialog.isConnected) return;
    dialog.close();
    dialog.remove();
    onclose();
  }

  function step(by) {
    do place = (place + by + pictures.length) % pictures.length;
    while (pictures[place].source === left?.source && pictures.length > 1);
    if (!left) zoom.reset();
    onstep(place);
    render();
  }

  function keepShown() {
    left = pictures[place];
    step(1);
  }

  function toggleSideBySide() {
    if (!left && (!held || held.source === pictures[place].source)) return keepShown();
    left = left ? null : held;
    render();
  }

  const round = (name, label, onclick) =>
    h("button.button.round", { "aria-label": label, title: label, "data-key": `viewer-${name}`, "data-repeats": true, onclick }, icon(name));
  const pane = ({ source, name, about }, extra) => h("figure.pane", {}, h("img", { src: source, alt: name, draggable: "false" }), extra, h("figcaption", {}, h("span.name", {}, name), about?.()));
  const keep = h("button.button.small.keep", { title: "Keep this picture in view while you go through the others", "data-key": "viewer-keep", onclick: keepShown },
    icon("pair"), "Keep this one");

  function render() {
    const [shown, several] = [pictures[place], pictures.length > 1];
    dialog.ariaLabel = shown.name;
    keepingFocus(() => {
      fill(stage, left && pane(left), pane(shown, several && keep));
      fill(controls,
        several && [round("previous", "Previous", () => step(-1)), h("span.fine", {}, `${place + 1} of ${pictures.length}`), round("next", "Next", () => step(1))],
        round("minus", "Zoom out", () => zoom.zoom(1 / 1.5)), round("plus", "Zoom in", () => zoom.zoom(1.5)),
        (several || (held && held.source !== shown.source)) &&
          h("button.button.small", { "aria-pressed": String(Boolean(left)), "data-key": "viewer-beside", onclick: toggleSideBySide }, icon("pair"), "Side by side"),
        // Whatever is done to a picture closes the viewer first, so that the page can take the focus.
        h("span.row.push", { onclickcapture: ({ target }) => target.closest("button:not([data-stays-open])") && close() }, actions(place), button("Close", () => {})));
    }, dialog);
  }

  dialog.onkeydown = (event) => {
    const action = { ArrowLeft: () => step(-1), ArrowRight: () => step(1), "+": () => zoom.zoom(1.5), "=": () => zoom.zoom(1.5), "-": () => zoom.zoom(1 / 1.5) }[event.key];
    event.stopPropagation();
    if (!event.ctrlKey && !event.metaKey && !event.altKey) action?.();
  };
  render();
  document.body.append(dialog);
  dialog.showModal();
  return { close };
}
