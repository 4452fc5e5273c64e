// Watches the host's page, and stops when the frame goes: Gradio does not say when that is.

const frameGone = new AbortController();
addEventListener("pagehide", ({ persisted }) => {
  if (!persisted) frameGone.abort();
});

// In the capture phase, since the scrolling of an element does not bubble.
export function listenToHost(eventName, listener) {
  const options = { capture: true, passive: true, signal: frameGone.signal };
  parent.addEventListener(eventName, listener, options);
}

export function watchClassesOf(elements, listener) {
  const observer = new MutationObserver(listener);
  for (const element of elements) observer.observe(element, { attributeFilter: ["class"] });
  frameGone.signal.addEventListener("abort", () => observer.disconnect());
}
