// The enlarged view, which lies over any tab whenever the address names one of its pictures.

import { button, fill, h, icon, toastError } from "../../common/dom.js";
import { openViewer } from "../../common/viewer.js";
import { address, writeAddress } from "../host/address.js";
import * as server from "../host/server.js";
import { like, pick, pinLookAlikes, say, startOver } from "../model/dialogue.js";
import { isStarred, toggleStar } from "../model/stars.js";
import { state } from "../model/state.js";
import { askedPair } from "../widgets/dataset.js";
import { canPoint, openPointingDialog } from "../widgets/pointing.js";
import { labelIcon } from "../widgets/small-parts.js";
import { isChosen, reject, toggleChosen, withItsStack } from "../widgets/tiles.js";
import { browsedPictures } from "./browse.js";
import { comparedPictures } from "./compare.js";
import { shownResults } from "./results.js";
import { shortlistPictures } from "./shortlist.js";

let viewer = null;

// It leaves the view open, so that one can go through the pictures and star several.
function starButton(picture) {
  function showStar() {
    element.ariaPressed = String(isStarred(picture));
  }
  function onclick() {
    toggleStar(picture).then(showStar); // The server may refuse it.
    showStar();
  }
  const element = button([icon("star"), h("span", {}, "Star")], onclick, "small.star");
  element.ariaLabel = "Star";
  element.dataset.staysOpen = "";
  showStar();
  return element;
}

function saveButton(picture) {
  const onclick = () => server.downloadPicture(picture).catch(toastError);
  return h("button.button.small", { "data-key": "save", "data-stays-open": true, onclick }, "Save");
}

// A click starts a new search, since the label is of another picture than the reference.
function labelChip({ kind, text, sentence }) {
  function onclick() {
    viewer.close();
    startOver();
    say(sentence);
  }
  const attributes = { title: "Search by this", "aria-label": `Search by: ${text}`, onclick };
  return h("button.chip.plain", attributes, labelIcon(kind), h("span", {}, text));
}

// Returns the elements for a picture's facts and labels, which fill when the server replies.
function pictureDetails(picture) {
  if (picture.upload) return null;
  const factLine = h("span.facts");
  const labelRow = h("span.row.own-labels", { "aria-busy": "true" });

  async function load() {
    const reply = await server.describePicture(picture).catch(() => null);
    labelRow.ariaBusy = "false";
    if (!reply) return;
    const facts = picture.offline
      ? ["Offline: this is its thumbnail", ...reply.facts]
      : reply.facts;
    fill(factLine, facts.join(" · "));
    fill(labelRow, reply.labels.map(labelChip));
  }

  load();
  return [factLine, labelRow];
}

function actionButtons(picture, isResult) {
  const reference = state.view?.reference;
  const pointButton =
    canPoint() &&
    picture.image === reference.image &&
    button([icon("part"), "Point at a part"], openPointingDialog);
  if (picture.upload) return [saveButton(picture), pointButton];
  const { id } = picture;
  return [
    starButton(picture),
    !picture.offline && saveButton(picture),
    pointButton,
    button("Pin its six look-alikes", () => pinLookAlikes(picture)),
    button(isChosen(picture) ? "Do not pin" : "Choose for pinning", () => toggleChosen(picture)),
    isResult && button("Like this too", () => like(id)),
    isResult && button("Not this", () => reject(id)),
    id !== reference?.id && button("Use as reference", () => pick(id), "small.primary"),
  ];
}

function picturesOfTab() {
  if (address.tab === "compare") return comparedPictures();
  if (address.tab === "shortlist") return shortlistPictures();
  if (address.tab === "search") return state.view ? shownResults() : browsedPictures();
  return [];
}

// Returns the {pictures, areResults} that Next and Previous go through, or null if the page does not
// have this picture. That is the tab's grid. The reference and a target each stand alone.
function groupOf(id) {
  const { view } = state;
  const isWanted = (picture) => picture?.image && picture.id === id;
  const grid = picturesOfTab().flatMap(withItsStack);
  if (grid.some(isWanted)) {
    return { pictures: grid, areResults: address.tab === "search" && view?.pins.length === 0 };
  }
  const single = [view?.reference, askedPair()?.target_picture].find(isWanted);
  return single ? { pictures: [single], areResults: false } : null;
}

function forViewer(picture) {
  return {
    source: server.imageAddress(picture),
    name: picture.id,
    details: () => pictureDetails(picture),
  };
}

export function renderEnlarged() {
  if (!address.large) {
    viewer?.close();
    return;
  }
  if (viewer) return;
  const group = groupOf(address.large);
  if (!group) return;
  const { pictures, areResults } = group;
  const reference = state.view?.reference;
  const firstPlace = pictures.findIndex(({ id }) => id === address.large);
  viewer = openViewer(pictures.map(forViewer), firstPlace, {
    reference: reference?.image && {
      source: server.imageAddress(reference),
      name: `Reference: ${reference.id}`,
    },
    actions: (place) => actionButtons(pictures[place], areResults),
    onStep: (place) => writeAddress({ large: pictures[place].id }),
    onClose() {
      viewer = null;
      writeAddress({ large: "" });
    },
  });
}
