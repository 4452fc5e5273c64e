// Zoom and pan by wheel, pinch and drag. Every pane shows the same part of its picture.

import { clamp } from "./numbers.js";

const LARGEST_SCALE = 8;
const SHORTEST_SWIPE = 60; // In pixels.

function distance(one, other) {
  return Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) || 1;
}

// Listens on `stage`, which holds the panes, and returns {zoomBy, reset}.
// While nothing is zoomed, a swipe to the left calls `onSwipe(1)`, and one to the right `onSwipe(-1)`.
export function sharedZoom(stage, onSwipe) {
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
