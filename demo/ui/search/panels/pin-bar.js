// The bar under the sentence box: the pictures that are ticked for pinning, or else those pinned.

import { $, button, fillOrHide, h, icon } from "../../common/dom.js";
import { address } from "../host/address.js";
import { act, pinAndCompare } from "../model/dialogue.js";
import { navigate } from "../model/navigation.js";
import { hasPins, session, state, updateSessionAndRender } from "../model/state.js";
import { nextPairButton } from "../widgets/dataset.js";
import { thumbnail } from "../widgets/tiles.js";

const MOST_THUMBNAILS = 8;

async function pinChosen() {
  const ids = session.chosen.map(({ id }) => id);
  const isPinned = await pinAndCompare({ do: "pin", ids }, null);
  if (!isPinned) return;
  const chosenMeanwhile = session.chosen.filter(({ id }) => !ids.includes(id));
  updateSessionAndRender({ chosen: chosenMeanwhile });
}

function thumbnailStrip(pictures) {
  const thumbnails = pictures.slice(0, MOST_THUMBNAILS).map((picture) => thumbnail(picture, ""));
  return h("span.row.pinned-strip", {}, thumbnails);
}

function chosenBar(chosen) {
  const clearButton = button("Clear", () => updateSessionAndRender({ chosen: [] }));
  return [
    h("strong", {}, `${chosen.length} chosen`),
    thumbnailStrip(chosen),
    h("span.row.push", {}, clearButton, button("Pin these", pinChosen, "small.primary")),
  ];
}

function pinnedBar(pins) {
  // In this bar the next pair's button stays in one place, however long each pair's sentence is.
  const onwardButton =
    address.tab === "compare"
      ? nextPairButton()
      : button("Compare", () => navigate({ tab: "compare" }));
  const unpinButton = button("Unpin", () => act({ do: "unpin" }, { tab: "search", writing: "" }));
  return [
    icon("pin"),
    h("strong", {}, `${pins.length} pinned`),
    thumbnailStrip(pins),
    h("span.row.push", {}, onwardButton, unpinButton),
  ];
}

export function renderPinBar() {
  if (session.chosen.length > 0) fillOrHide($("pin-bar"), chosenBar(session.chosen));
  else fillOrHide($("pin-bar"), hasPins() && pinnedBar(state.view.pins));
}
