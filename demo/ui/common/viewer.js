// Shows pictures at the size of the window: one after another, or two side by side.

import { button, fill, h, icon } from "./dom.js";
import { renderAndKeepFocus } from "./focus.js";
import { clamp } from "./numbers.js";

const ZOOM_STEP = 1.5;
const LARGEST_SCALE = 8;
const SHORTEST_SWIPE = 60; // In pixels.

// The `position` of a picture in a list of a reference and its candidates, which count from 1.
export function candidatePosition(place, pictureCount) {
  return place === 0 ? "Reference" : `${place} of ${pictureCount - 1}`;
}

function roundButton(iconName, label, onclick) {
  const attributes = {
    "aria-label": label,
    title: label,
    "data-key": `viewer-${iconName}`,
    "data-repeats": true,
    onclick,
  };
  return h("button.button.round", attributes, icon(iconName));
}

function pane(picture, cornerButton) {
  const image = h("img", { src: picture.source, alt: picture.name, draggable: "false" });
  const caption = h("figcaption", {}, h("span.name", {}, picture.name), picture.details?.());
  return h("figure.pane", {}, image, cornerButton, caption);
}

// Opens on `pictures[place]`, and returns {close, render}. A picture has a `source` and a `name`.
// It may have `details()`, which returns more of its caption, and a `position` such as "2 of 5", for
// where the page numbers it otherwise than by its place here. It may have `aside(image)`, which is
// given its <img> and returns an element to stand beside it. The options:
//   reference        the picture that "Side by side" puts on the left
//   actions(place)   returns the buttons for a picture; one with data-stays-open leaves the viewer open
//   onStep(place)    called when another picture is shown
//   onClose()        called once
export function openViewer(pictures, place, options = {}) {
  const { reference = null, actions = () => [], onStep = () => {}, onClose = () => {} } = options;
  let leftPicture = null;
  const stage = h("div.stage");
  const aside = h("div.aside");
  const controls = h("div.row.controls");
  const dialog = h(
    "dialog.viewer",
    { tabindex: -1, onclose: close, oncancel: close, onkeydown },
    stage,
    aside,
    controls,
  );
  const zoom = sharedZoom(stage, step);
  const zoomIn = () => zoom.zoomBy(ZOOM_STEP);
  const zoomOut = () => zoom.zoomBy(1 / ZOOM_STEP);
  const holdButton = h(
    "button.button.small.hold",
    {
      title: "Hold this picture in view while you go through the others",
      "data-key": "viewer-hold",
      onclick: holdShownPicture,
    },
    icon("pair"),
    "Hold beside the others",
  );

  // This does not wait for the dialog's close event, which comes too late for an action's button.
  function close() {
    if (!dialog.isConnected) return;
    dialog.close();
    dialog.remove();
    onClose();
  }

  // Goes round the pictures, and skips the one that is on the left.
  function step(direction) {
    do {
      place = (place + direction + pictures.length) % pictures.length;
    } while (pictures[place].source === leftPicture?.source && pictures.length > 1);
    if (!leftPicture) zoom.reset();
    onStep(place);
    render();
  }

  // Puts the shown picture on the left, so that any two can be compared.
  function holdShownPicture() {
    leftPicture = pictures[place];
    step(1);
  }

  function differsFromReference() {
    return Boolean(reference) && reference.source !== pictures[place].source;
  }

  function toggleSideBySide() {
    if (!leftPicture && !differsFromReference()) {
      holdShownPicture();
      return;
    }
    leftPicture = leftPicture ? null : reference;
    render();
  }

  function onkeydown(event) {
    event.stopPropagation();
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "ArrowLeft") step(-1);
    else if (event.key === "ArrowRight") step(1);
    else if (event.key === "+" || event.key === "=") zoomIn();
    else if (event.key === "-") zoomOut();
  }

  function stepButtons() {
    return [
      roundButton("previous", "Previous", () => step(-1)),
      h("span.fine.position", {}, pictures[place].position ?? `${place + 1} of ${pictures.length}`),
      roundButton("next", "Next", () => step(1)),
    ];
  }

  function sideBySideButton() {
    const attributes = {
      "aria-pressed": String(Boolean(leftPicture)),
      "data-key": "viewer-beside",
      onclick: toggleSideBySide,
    };
    return h("button.button.small", attributes, icon("pair"), "Side by side");
  }

  // The viewer closes before an action runs, so that the page can take the focus.
  function actionButtons() {
    const onclickcapture = (event) => {
      if (event.target.closest("button:not([data-stays-open])")) close();
    };
    return h("span.row.push", { onclickcapture }, actions(place), button("Close", close));
  }

  function render() {
    const shown = pictures[place];
    const hasSeveral = pictures.length > 1;
    dialog.ariaLabel = shown.name;
    renderAndKeepFocus(() => {
      const shownPane = pane(shown, hasSeveral && holdButton);
      fill(stage, leftPicture && pane(leftPicture), shownPane);
      fill(aside, shown.aside?.(shownPane.querySelector("img")));
      fill(
        controls,
        hasSeveral && stepButtons(),
        roundButton("minus", "Zoom out", zoomOut),
        roundButton("plus", "Zoom in", zoomIn),
        (hasSeveral || differsFromReference()) && sideBySideButton(),
        actionButtons(),
      );
    }, dialog);
  }

  render();
  document.body.append(dialog);
  dialog.showModal();
  return { close, render };
}

function distance(one, other) {
  return Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) || 1;
}

// Zooms and pans by wheel, pinch and drag, so that every pane shows the same part of its picture.
// It listens on `stage`, which holds the panes, and returns {zoomBy, reset}.
// While nothing is zoomed, a swipe to the left calls `onSwipe(1)`, and one to the right `onSwipe(-1)`.
function sharedZoom(stage, onSwipe) {
  // The shift (x, y) is a fraction of a pane's size, so that it suits every pane.
  const view = { scale: 1, x: 0, y: 0 };
  const lastEvents = new Map(); // For each pointer that is down, by its id.
  let swipeLength = 0;

  function setView(scale, x, y) {
    const largestShift = (scale - 1) / 2;
    view.scale = scale;
    view.x = clamp(x, -largestShift, largestShift);
    view.y = clamp(y, -largestShift, largestShift);
    const transform = `translate(${100 * view.x}%, ${100 * view.y}%) scale(${scale})`;
    stage.style.setProperty("--zoom", transform);
    stage.classList.toggle("zoomed", scale > 1);
  }

  function paneUnder(event) {
    const pane = event.target.closest(".pane") ?? stage;
    return pane.getBoundingClientRect();
  }

  function offsetFromCentre(event) {
    const pane = paneUnder(event);
    return {
      x: (event.clientX - pane.x) / pane.width - 0.5,
      y: (event.clientY - pane.y) / pane.height - 0.5,
    };
  }

  // The point under the event's pointer stays where it is. With no event, the centre does.
  function zoomBy(factor, event) {
    const fixed = event ? offsetFromCentre(event) : { x: 0, y: 0 };
    const scale = clamp(view.scale * factor, 1, LARGEST_SCALE);
    const growth = scale / view.scale;
    setView(scale, fixed.x + (view.x - fixed.x) * growth, fixed.y + (view.y - fixed.y) * growth);
  }

  function pan(previous, event) {
    const pane = paneUnder(event);
    const across = event.clientX - previous.clientX;
    const down = event.clientY - previous.clientY;
    swipeLength += across;
    setView(view.scale, view.x + across / pane.width, view.y + down / pane.height);
  }

  function onwheel(event) {
    event.preventDefault();
    zoomBy(Math.exp(-clamp(event.deltaY, -100, 100) / 300), event);
  }

  function release(event) {
    const wasDown = lastEvents.delete(event.pointerId);
    const isSwipe = view.scale === 1 && Math.abs(swipeLength) > SHORTEST_SWIPE;
    if (wasDown && isSwipe) onSwipe(-Math.sign(swipeLength));
  }

  stage.addEventListener("wheel", onwheel, { passive: false });
  stage.onpointerdown = (event) => {
    const isPinch = lastEvents.size > 0;
    swipeLength = isPinch ? NaN : 0; // NaN stays NaN, so a pinch never ends as a swipe.
    lastEvents.set(event.pointerId, event);
  };
  stage.onpointermove = (event) => {
    const previous = lastEvents.get(event.pointerId);
    if (!previous) return;
    lastEvents.set(event.pointerId, event);
    const otherFinger = [...lastEvents.values()].find((each) => each.pointerId !== event.pointerId);
    if (otherFinger)
      zoomBy(distance(event, otherFinger) / distance(previous, otherFinger), otherFinger);
    else pan(previous, event);
  };
  stage.onpointerup = release;
  stage.onpointercancel = release;
  stage.onpointerleave = release;
  return { zoomBy, reset: () => setView(1, 0, 0) };
}
