// Builds elements. Text only ever becomes a text node, so a name or a sentence cannot become markup.
// The evaluation report pastes this file into its own script, so it must import nothing.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const ICON_PATHS = {
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zm5 12 5 5",
  upload: "M12 16V4M7 9l5-5 5 5M4 16v4h16v-4",
  camera: "M3 8h4l2-3h6l2 3h4v11H3zm9 2a3 3 0 1 0 0 6 3 3 0 0 0 0-6z",
  enlarge: "M4 10V4h6M20 14v6h-6M4 4l6 6m10 10-6-6",
  pin: "M9 3h6l-1 6 4 5H6l4-5zm3 11v7",
  six: "M4 6h3v4H4zm6.5 0h3v4h-3zM17 6h3v4h-3zM4 14h3v4H4zm6.5 0h3v4h-3zm6.5 0h3v4h-3z",
  close: "M6 6l12 12M18 6 6 18",
  undo: "M9 5 4 10l5 5M4 10h10a5 5 0 0 1 0 10h-3",
  redo: "m15 5 5 5-5 5M20 10H10a5 5 0 0 0 0 10h3",
  previous: "m15 5-7 7 7 7",
  next: "m9 5 7 7-7 7",
  pencil: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  plus: "M5 12h14M12 5v14",
  minus: "M5 12h14",
  pair: "M3 5h8v14H3zm10 0h8v14h-8z",
  part: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5M12 12h.01",
  star: "m12 3 2.8 5.8 6.2.9-4.5 4.4 1.1 6.3L12 17.4l-5.6 3 1.1-6.3L3 9.7l6.2-.9z",
  calendar: "M4 6h16v14H4zm0 5h16M8 3v5m8-5v5",
  place: "M12 21c-4-4-7-7-7-11a7 7 0 0 1 14 0c0 4-3 7-7 11zm0-13a2 2 0 1 0 0 4 2 2 0 0 0 0-4z",
  download: "M12 4v12m-5-5 5 5 5-5M4 16v4h16v-4",
  link: "M10 14a4 4 0 0 0 6 0l3-3a4 4 0 0 0-6-6l-1 1m2 4a4 4 0 0 0-6 0l-3 3a4 4 0 0 0 6 6l1-1",
  person: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM4 21c0-4 4-6 8-6s8 2 8 6",
  tag: "M3 4h8l10 10-7 7L3 11zm4.5 4h.01",
  text: "M5 6h14M5 12h14M5 18h9",
  folder: "M3 6h6l2 2h10v11H3z",
};

export const $ = (id) => document.getElementById(id);

// "onclick" adds a listener, and "onclickcapture" one for the capture phase.
// An attribute that is false, null or undefined is left out.
function applyAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) {
      const eventName = name.replace(/^on|capture$/g, "");
      element.addEventListener(eventName, value, { capture: name.endsWith("capture") });
    } else if (value === true) {
      element.setAttribute(name, "");
    } else if (value !== false && value != null) {
      element.setAttribute(name, value);
    }
  }
}

// Makes an HTML element from a tag with classes: h("p.fine.soft", {title: "…"}, child, [children]).
export function h(tagAndClasses, attributes, ...children) {
  const [tag, ...classes] = tagAndClasses.split(".");
  const element = document.createElement(tag);
  applyAttributes(element, attributes);
  element.classList.add(...classes);
  return fill(element, children);
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS(SVG_NAMESPACE, tag);
  applyAttributes(element, attributes);
  return fill(element, children);
}

// Replaces the element's children, and returns the element. Arrays are flattened and falsy values
// are skipped, so a caller can write `isShown && child`.
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export function fillOrHide(element, ...children) {
  fill(element, children);
  element.hidden = !element.hasChildNodes();
}

export function icon(name) {
  const path = svg("path", { d: ICON_PATHS[name] });
  return svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, path);
}

// The label also becomes its data-key, by which focus.js finds it again after a render.
export function button(label, onclick, classes = "small") {
  const element = h(`button.button.${classes}`, { type: "button", onclick }, label);
  element.dataset.key = element.textContent.replaceAll(" ", "-");
  return element;
}

export function option(value, label, selectedValue) {
  return h("option", { value, selected: value === selectedValue }, label);
}

// "1 picture", "1,200 pictures".
export function counted(count, noun) {
  const ending = count === 1 ? "" : "s";
  return `${count.toLocaleString("en")} ${noun}${ending}`;
}

let toastTimer;

// Shows a message for long enough to read it.
export function toast(message) {
  const element = $("toast");
  element.textContent = message;
  // A popover lies above a modal dialog only if it was shown after it, so show it afresh.
  element.popover = "manual";
  element.togglePopover?.(false);
  element.togglePopover?.(true);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(element), 3000 + 50 * message.length);
}

export function toastError(error) {
  toast(error.message);
}
