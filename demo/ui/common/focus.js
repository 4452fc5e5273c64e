// Rendering replaces elements, and the keyboard must not lose its place.

const keyed = (root) => [...root.querySelectorAll("[data-key]")].filter((each) => !each.disabled && each.checkVisibility());
const kindOf = (element) => element.dataset.key?.split(" ")[0];

// Focus goes to the same control, or else to the one of its kind that took its place.
export function keepingFocus(render, fallback) {
  const focused = document.activeElement;
  const ofItsKind = () => keyed(document).filter((each) => kindOf(each) === kindOf(focused));
  const place = focused.dataset.key ? ofItsKind().indexOf(focused) : -1;
  render();
  if (focused === document.body || (focused === document.activeElement && !focused.disabled)) return;
  const kin = ofItsKind();
  const heir = focused.isConnected && !focused.disabled ? focused
    : kin.find((each) => each.dataset.key === focused.dataset.key) ?? kin[Math.min(place, kin.length - 1)];
  // The fallback takes no focus while it has no box of its own.
  for (const each of [heir, fallback, keyed(fallback)[0]]) {
    each?.focus({ preventScroll: true });
    if (document.activeElement === each) return;
  }
}

// A modal dialog that leaves the page when it closes. A click outside it closes it too.
export function openDialog(dialog) {
  const openerKey = document.activeElement.dataset.key;
  let pressedOutside = false;
  dialog.onmousedown = (event) => {
    pressedOutside = event.target === dialog && !dialog.matches(".viewer");
    if (pressedOutside) event.preventDefault(); // It would take the focus from the dialog's field.
  };
  dialog.onclick = ({ target, detail }) => {
    // The second half of the double click that opened it lands outside as well.
    if (pressedOutside && target === dialog && detail === 1) dialog.close();
  };
  dialog.onkeydown = (event) => event.stopPropagation();
  dialog.onclose = () => {
    dialog.remove();
    if (document.activeElement !== document.body) return;
    // A render has replaced the control that opened it.
    (keyed(document).find((each) => each.dataset.key === openerKey) ?? document.getElementById("content")).focus({ preventScroll: true });
  };
  document.body.append(dialog);
  dialog.showModal();
}

const DOUBLE_TAP_MS = 350;
// One of these may take another's place, as a picture does when no suggestions are left.
const TURN_TAKING = ["pick", "suggestion", "suggestion none"];
let last = null;

// The second half of a double click lands on whatever the first half put under the pointer.
// Controls that are meant to be hit again and again say so with data-repeats.
export function ignoreDoubleClicks() {
  addEventListener("keydown", () => (last = null), true);
  addEventListener("click", (event) => {
    const control = event.target.closest("button, a, summary");
    if (!event.detail) return; // From the keyboard, or from a script.
    const now = { time: event.timeStamp, x: event.clientX, y: event.clientY, kind: control?.className, repeats: control?.hasAttribute("data-repeats") };
    // Touch screens do not all count taps, so a quick one on the same spot counts as the second.
    const again = last && (event.detail > 1 ||
      (TURN_TAKING.includes(now.kind) && TURN_TAKING.includes(last.kind) && now.time - last.time < DOUBLE_TAP_MS && Math.hypot(now.x - last.x, now.y - last.y) < 12));
    if (control && again && !(now.repeats && last.repeats)) {
      event.preventDefault();
      event.stopPropagation();
    } else last = now;
  }, true);
}
