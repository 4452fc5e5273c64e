// The enlarged view, which lies over any tab whenever the address names one of its pictures.

import { button, fill, h, icon, toastError } from "../../common/dom.js";
import { candidatePosition, openViewer } from "../../common/viewer.js";
import { address, writeAddress } from "../host/address.js";
import * as server from "../host/server.js";
import { like, pick, pinLookAlikes, say, startOver } from "../model/dialogue.js";
import { canExplain } from "../model/reasons.js";
import { isStarred, toggleStar } from "../model/stars.js";
import { state } from "../model/state.js";
import { askedPair } from "../widgets/dataset.js";
import { canPoint, openPointingDialog } from "../widgets/pointing.js";
import { reasonsPanel } from "../widgets/reasons.js";
import { labelIcon } from "../widgets/small-parts.js";
import { isChosen, reject, toggleChosen, withItsStack } from "../widgets/tiles.js";
import { browsedPictures } from "./browse.js";
import { comparedPictures } from "./compare.js";
import { shownResults } from "./results.js";
import { shortlistPictures } from "./shortlist.js";

let viewer = null;
let viewerEntries = []; // What the open viewer shows. Each entry holds its `picture`.
let explainedView = null; // The view that its reasons are of.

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
  const pinButton = button("Pin its six look-alikes", () => pinLookAlikes(picture));
  if (picture.upload) return [saveButton(picture), pointButton, pinButton];
  const { id } = picture;
  return [
    starButton(picture),
    !picture.offline && saveButton(picture),
    pointButton,
    pinButton,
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

// Every picture that the page could enlarge.
export function picturesOnPage() {
  const others = [state.view?.reference, askedPair()?.target_picture];
  return [...picturesOfTab().flatMap(withItsStack), ...others].filter((picture) => picture?.image);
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

// The picture's number as the tab shows it, or null where the tab has no numbers.
function positionOnTab(picture, pictures) {
  const { view } = state;
  if (address.tab === "compare" && pictures[0].id === view?.reference?.id) {
    return candidatePosition(pictures.indexOf(picture), pictures.length);
  }
  if (address.tab !== "search" || !view) return null;
  const place = view.results.findIndex((result) => withItsStack(result).includes(picture));
  if (place < 0) return "Earlier result";
  const position = `${place + 1} of ${view.results.length}`;
  return view.results[place] === picture ? position : `Alike to ${position}`;
}

// An entry reads its picture afresh each time, so that it can follow a rename.
function viewerEntry(picture, { position = null, namePrefix = "" }) {
  return {
    picture,
    position,
    get source() {
      return server.imageAddress(this.picture);
    },
    get name() {
      return namePrefix + this.picture.id;
    },
  };
}

function openEnlarged({ pictures, areResults }) {
  const entries = pictures.map((picture) => {
    const entry = viewerEntry(picture, { position: positionOnTab(picture, pictures) });
    entry.details = () => pictureDetails(entry.picture);
    entry.aside = (image) => canExplain(entry.picture) && reasonsPanel(entry.picture, image);
    return entry;
  });
  const reference = state.view?.reference;
  const referenceEntry = reference?.image && viewerEntry(reference, { namePrefix: "Reference: " });
  const firstPlace = pictures.findIndex(({ id }) => id === address.large);
  viewerEntries = [...entries, referenceEntry].filter(Boolean);
  viewer = openViewer(entries, firstPlace, {
    reference: referenceEntry,
    actions: (place) => actionButtons(entries[place].picture, areResults),
    onStep: (place) => writeAddress({ large: entries[place].picture.id }),
    onClose() {
      viewer = null;
      viewerEntries = [];
      writeAddress({ large: "" });
    },
  });
}

export function renderEnlarged() {
  if (!address.large) {
    viewer?.close();
  } else if (!viewer) {
    const group = groupOf(address.large);
    if (group) openEnlarged(group);
  } else if (state.collection.has_parts && state.view !== explainedView) {
    viewer.render();
  }
  explainedView = state.view;
}

export function picturesInEnlarged() {
  return viewerEntries.map(({ picture }) => picture);
}

// `renamed` maps old ids to the pictures under their new ones.
export function renameInEnlarged(renamed) {
  for (const entry of viewerEntries) entry.picture = renamed.get(entry.picture.id) ?? entry.picture;
  viewer?.render();
}
