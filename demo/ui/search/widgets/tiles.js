// A tile is one picture in a grid, with the buttons that act on it.
// A stack is a picture with its copies and the other frames of its burst. It is folded or spread.

import { $, h, icon } from "../../common/dom.js";
import { address } from "../host/address.js";
import { thumbnailAddress } from "../host/server.js";
import { act, like, pick, pinLookAlikes } from "../model/dialogue.js";
import { enlarge, navigate } from "../model/navigation.js";
import { isStarred, toggleStar } from "../model/stars.js";
import { session, state, updateSessionAndRender } from "../model/state.js";
import { BoxedPicture } from "./boxes.js";

// With no picture, it stands for a search by words alone.
export function thumbnail(picture, alt = picture?.id, { lazy = false } = {}) {
  if (!picture) return h("span.blank", {}, "words");
  if (picture.missing) return h("span.blank", { title: picture.id }, "missing");
  if (picture.box) return new BoxedPicture(thumbnailAddress(picture), alt, picture.box).element;
  return h("img", { loading: lazy && "lazy", src: thumbnailAddress(picture), alt });
}

export function withItsStack(picture) {
  return [picture, ...(picture.stack ?? [])];
}

function isSpread(picture) {
  return address.spread.includes(picture.id);
}

// A folded stack is rejected as a whole. Of a spread stack, only this frame is.
export function reject(id) {
  const spreadStacks = state.view.results.filter(isSpread).map(withItsStack);
  const ownStack = spreadStacks.find((frames) => frames.some((frame) => frame.id === id));
  const nextTop = ownStack?.find((frame) => frame.id !== id);
  if (!nextTop) return act({ do: "reject", text: id, alone: false });
  const spread = [...new Set([...address.spread, nextTop.id])];
  return act({ do: "reject", text: id, alone: true }, { spread });
}

// Whether it is ticked for pinning.
export function isChosen(picture) {
  return session.chosen.some(({ id }) => id === picture.id);
}

export function toggleChosen(picture) {
  const chosen = session.chosen.filter(({ id }) => id !== picture.id);
  if (!isChosen(picture)) chosen.push({ id: picture.id, thumbnail: picture.thumbnail });
  updateSessionAndRender({ chosen });
}

function toggleSpread(picture) {
  const spread = address.spread.filter((id) => id !== picture.id);
  if (!isSpread(picture)) spread.push(picture.id);
  navigate({ spread });
}

function stackButton(picture) {
  const { id, stack } = picture;
  const attributes = {
    title: "Its copies, and other frames of the same burst",
    "aria-expanded": String(isSpread(picture)),
    "data-key": `stack ${id}`,
    onclick: () => toggleSpread(picture),
  };
  if (isSpread(picture)) return h("button.badge.right", attributes, "Fold");
  return h(
    "button.badge.right",
    attributes,
    stack.some(isStarred) && icon("star"),
    `+${stack.length} alike`,
  );
}

// The options:
//   badge        an element to lay over the picture
//   isResult     adds "Like this too" and "Not this"
//   isPlain      leaves out every button but "Enlarge"
//   lazy         loads the picture only when it nears the window
//   clickAction  {title, onclick}, for a click that is not to make the picture the reference
export function tile(
  picture,
  { badge, isResult = false, isPlain = false, lazy = false, clickAction } = {},
) {
  const { id } = picture;
  const hasStack = picture.stack?.length > 0;

  function tool(iconName, label, onclick, otherAttributes) {
    const attributes = {
      title: label,
      "aria-label": `${label}: ${id}`,
      "data-key": `${iconName} ${id}`,
      onclick,
      ...otherAttributes,
    };
    return h("button", attributes, icon(iconName));
  }

  const pictureButton = h(
    "button.pick",
    {
      title: `Go on from ${id}`,
      "data-key": `pick ${id}`,
      onclick: () => pick(id),
      ...clickAction,
    },
    thumbnail(picture, id, { lazy }),
  );
  const tools = [tool("enlarge", "Enlarge", () => enlarge(picture))];
  let star = null;
  if (!isPlain) {
    star = tool("star", "Star", () => toggleStar(picture), {
      class: "star",
      "aria-pressed": String(isStarred(picture)),
    });
    tools.push(
      tool("six", "Pin its six look-alikes", () => pinLookAlikes(picture)),
      tool("pin", "Choose for pinning", () => toggleChosen(picture), {
        "aria-pressed": String(isChosen(picture)),
      }),
      isResult && tool("plus", "Like this too", () => like(id)),
      isResult && tool("close", "Not this", () => reject(id)),
    );
  }
  const element = h(
    "div.tile",
    { "data-id": id },
    pictureButton,
    badge,
    picture.offline && h("span.badge.away", {}, "Offline"),
    star,
    hasStack && stackButton(picture),
    h("div.tools", {}, tools),
  );
  element.classList.toggle("stacked", hasStack && !isSpread(picture));
  element.classList.toggle("chosen", isChosen(picture));
  return element;
}

// The picture's tile, and then those of its stack if that is spread.
export function stackTiles(picture, options) {
  const frames = isSpread(picture) ? (picture.stack ?? []) : [];
  const frameTiles = frames.map((frame) => tile(frame, { ...options, badge: null }));
  return [tile(picture, options), ...frameTiles];
}

// Moves the focus through a grid with any number of columns, and from its top row to the box.
export function moveWithArrowKeys(event) {
  const grid = event.target.closest(".grid, .six");
  if (!grid || !event.target.matches(".pick")) return;
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns };
  const step = steps[event.key];
  if (!step) return;
  event.preventDefault();
  const pictures = [...grid.querySelectorAll(".pick")];
  const next = pictures[pictures.indexOf(event.target) + step];
  if (next) next.focus();
  else if (step < -1) $("sentence").focus();
}
