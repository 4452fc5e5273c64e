// Keeps the keyboard's place and the pointer's aim while a render replaces elements.
//
// A control is known by its data-key, such as "pick red/sea.png". The first word is its kind.

import { $ } from "./dom.js";

function usableControls(root) {
  const controls = [...root.querySelectorAll("[data-key]")];
  return controls.filter((control) => !control.disabled && control.checkVisibility());
}

function controlsOfSameKind(control) {
  const kindOf = (element) => element.dataset.key?.split(" ")[0];
  return usableControls(document).filter((other) => kindOf(other) === kindOf(control));
}

// The control itself, or the new one with its key, or the one of its kind that took its place.
function successorOf(control, place) {
  if (control.isConnected && !control.disabled) return control;
  const candidates = controlsOfSameKind(control);
  const withSameKey = candidates.find((other) => other.dataset.key === control.dataset.key);
  return withSameKey ?? candidates[Math.min(place, candidates.length - 1)];
}

// Calls `render`, and then gives the focus to the focused control's successor, or to `fallback`.
export function renderAndKeepFocus(render, fallback) {
  const focused = document.activeElement;
  const place = focused.dataset.key ? controlsOfSameKind(focused).indexOf(focused) : -1;
  render();
  const isStillFocused = focused === document.activeElement && !focused.disabled;
  if (focused === document.body || isStillFocused) return;
  // With `display: contents` the fallback cannot take the focus, so its first control comes last.
  for (const element of [successorOf(focused, place), fallback, usableControls(fallback)[0]]) {
    element?.focus({ preventScroll: true });
    if (document.activeElement === element) return;
  }
}

// Shows a modal dialog, which is removed when it closes. A click outside it closes it.
export function openDialog(dialog) {
  const openerKey = document.activeElement.dataset.key;
  let wasPressedOutside = false;
  dialog.onmousedown = (event) => {
    wasPressedOutside = event.target === dialog && !dialog.matches(".viewer");
    if (wasPressedOutside) event.preventDefault(); // It would take the focus from the dialog's field.
  };
  dialog.onclick = (event) => {
    // The second half of a double click on the opener lands outside as well.
    const isSingleClick = event.detail === 1;
    if (wasPressedOutside && event.target === dialog && isSingleClick) dialog.close();
  };
  dialog.onkeydown = (event) => event.stopPropagation();
  dialog.onclose = () => {
    dialog.remove();
    if (document.activeElement !== document.body) return;
    // The browser could not give the focus back, because a render has replaced the opener.
    const opener = usableControls(document).find((control) => control.dataset.key === openerKey);
    (opener ?? $("content")).focus({ preventScroll: true });
  };
  document.body.append(dialog);
  dialog.showModal();
}

const DOUBLE_TAP_MS = 350;
const DOUBLE_TAP_PIXELS = 12;
// The classes of the controls that take a turn. After a turn, any of them may lie where another was.
const TURN_CONTROLS = ["pick", "suggestion", "suggestion none"];

// Not every touch screen counts taps, so a quick tap on the same spot is taken for the second.
function isSecondTap(first, second) {
  const distance = Math.hypot(second.x - first.x, second.y - first.y);
  return (
    TURN_CONTROLS.includes(first.className) &&
    TURN_CONTROLS.includes(second.className) &&
    second.time - first.time < DOUBLE_TAP_MS &&
    distance < DOUBLE_TAP_PIXELS
  );
}

// The second half of a double click would land on whatever the first half put under the pointer.
// A control that is meant to be clicked again and again has the attribute data-repeats.
export function ignoreDoubleClicks() {
  let lastClick = null;

  function onkeydown() {
    lastClick = null;
  }

  function onclick(event) {
    if (!event.detail) return; // It came from the keyboard or from a script.
    const control = event.target.closest("button, a, summary");
    const click = {
      time: event.timeStamp,
      x: event.clientX,
      y: event.clientY,
      className: control?.className,
      repeats: control?.hasAttribute("data-repeats"),
    };
    const isSecond = lastClick && (event.detail > 1 || isSecondTap(lastClick, click));
    if (control && isSecond && !(click.repeats && lastClick.repeats)) {
      event.preventDefault();
      event.stopPropagation();
    } else {
      lastClick = click;
    }
  }

  addEventListener("keydown", onkeydown, { capture: true });
  addEventListener("click", onclick, { capture: true });
}
