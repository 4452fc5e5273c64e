// Keeps bars, notices and dialogs in sight while the host has scrolled part of the frame away.

import { clamp } from "../common/numbers.js";
import { listenToHost } from "./host-page.js";

const LEAST_SHOWN = 240; // In pixels. With less in sight, the bars scroll away with the rest.

// guest.css moves the bars in by these amounts.
function measureHiddenParts() {
  if (!frameElement) return;
  const { top, bottom } = frameElement.getBoundingClientRect();
  const most = Math.max(0, innerHeight - LEAST_SHOWN);
  const { style } = document.documentElement;
  style.setProperty("--hidden-above", `${clamp(-top, 0, most)}px`);
  style.setProperty("--hidden-below", `${clamp(bottom - parent.innerHeight, 0, most)}px`);
}

listenToHost("scroll", measureHiddenParts);
listenToHost("resize", measureHiddenParts);
// The frame can also move without either, as when the host draws something above it.
addEventListener("resize", measureHiddenParts);
addEventListener("pointerup", measureHiddenParts, { capture: true });
addEventListener("keydown", measureHiddenParts, { capture: true });
measureHiddenParts();

// A dialog, such as the enlarged view, may fill the frame. One that a reload brings back must not
// move the host, so it takes a gesture in the frame.
let hasHadGesture = false;
for (const eventName of ["pointerdown", "keydown"]) {
  addEventListener(eventName, () => (hasHadGesture = true), { capture: true });
}

function revealNewDialog(mutations) {
  const added = mutations.flatMap((mutation) => [...mutation.addedNodes]);
  if (hasHadGesture && added.some((node) => node.localName === "dialog")) {
    frameElement.scrollIntoView({ block: "nearest" });
  }
}

new MutationObserver(revealNewDialog).observe(document.body, { childList: true });
