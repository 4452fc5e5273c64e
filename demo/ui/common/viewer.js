// Shows pictures at the size of the window: one after another, or two side by side.

import { button, fill, h, icon } from "./dom.js";
import { renderAndKeepFocus } from "./focus.js";
import { sharedZoom } from "./zoom.js";

const ZOOM_STEP = 1.5;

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

// Opens on `pictures[place]`, and returns {close}. A picture is {source, name, details}, where the
// optional `details()` returns more of its caption. The options:
//   reference        the picture that "Side by side" puts on the left
//   actions(place)   returns the buttons for a picture; one with data-stays-open leaves the viewer open
//   onStep(place)    called when another picture is shown
//   onClose()        called once
export function openViewer(pictures, place, options = {}) {
  const { reference = null, actions = () => [], onStep = () => {}, onClose = () => {} } = options;
  let leftPicture = null;
  const stage = h("div.stage");
  const controls = h("div.row.controls");
  const dialog = h(
    "dialog.viewer",
    { tabindex: -1, onclose: close, oncancel: close, onkeydown },
    stage,
    controls,
  );
  const zoom = sharedZoom(stage, step);
  const zoomIn = () => zoom.zoomBy(ZOOM_STEP);
  const zoomOut = () => zoom.zoomBy(1 / ZOOM_STEP);
  const holdButton = h(
    "button.button.small.keep",
    {
      title: "Keep this picture in view while you go through the others",
      "data-key": "viewer-keep",
      onclick: holdShownPicture,
    },
    icon("pair"),
    "Keep this one",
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
      h("span.fine", {}, `${place + 1} of ${pictures.length}`),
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
      fill(stage, leftPicture && pane(leftPicture), pane(shown, hasSeveral && holdButton));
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
  return { close };
}
