// The enlarged view, which is open whenever the address names a picture of the page.

import { at, writeAddress } from "./address.js";
import { canPoint, openPointing } from "./box-selection.js";
import { browsedPictures } from "./browse.js";
import { comparedPictures } from "./compare.js";
import { askedPair } from "./dataset.js";
import { pick, pinAround } from "./dialogue.js";
import { button, fill, h, icon, toast } from "../common/dom.js";
import { shownResults } from "./hits.js";
import { ownLabels } from "./labels.js";
import { ask, download, query } from "../common/net.js";
import { shortlistPictures } from "./shortlist.js";
import { isStarred, toggleStar } from "./stars.js";
import { state } from "./state.js";
import { isChosen, like, reject, toggleChosen } from "./tiles.js";
import { openViewer } from "../common/viewer.js";

let viewer = null;

// It leaves the enlarged view open, so that one can go through the pictures and star several.
function starButton(picture) {
  const show = () => (element.ariaPressed = String(isStarred(picture)));
  const element = button([icon("star"), h("span", {}, "Star")], () => {
    toggleStar(picture).then(show);
    show();
  }, "small.star");
  element.ariaLabel = "Star";
  element.dataset.staysOpen = "";
  show();
  return element;
}

function saveButton({ id, upload, image }) {
  const save = () => download(upload ? image : `api/save${query({ id })}`, "upload.jpg").catch((error) => toast(error.message));
  return h("button.button.small", { "data-key": "save", "data-stays-open": true, onclick: save }, "Save");
}

function factsOf({ id, upload, offline }) {
  const [line, own] = [h("span.facts"), h("span.row.own-labels")];
  const show = ({ facts, labels }) => {
    fill(line, [offline && "Offline: this is its thumbnail", ...facts].filter(Boolean).join(" · "));
    fill(own, ownLabels(labels, () => viewer.close()));
  };
  own.ariaBusy = String(!upload);
  if (!upload) ask(`api/info${query({ id })}`).then(show, () => {}).finally(() => (own.ariaBusy = "false"));
  return [line, own];
}

function actionsOn(picture, isResult) {
  return [
    !picture.upload && starButton(picture),
    !picture.offline && saveButton(picture),
    canPoint() && picture.image === state.view.reference.image && button([icon("part"), "Point at a part"], openPointing),
    !picture.upload && [
      button("Pin its six look-alikes", () => pinAround(picture.id)),
      button(isChosen(picture) ? "Do not pin" : "Choose for pinning", () => toggleChosen(picture)),
      isResult && button("Like this too", () => like(picture.id)),
      isResult && button("Not this", () => reject(picture.id)),
      picture.id !== state.view?.reference?.id && button("Use as reference", () => pick(picture.id), "small.primary"),
    ],
  ];
}

// Next and previous go through the page's grid. The reference and a target stand alone.
function neighbours() {
  const { view } = state;
  const grid = { compare: comparedPictures, shortlist: shortlistPictures, search: view ? shownResults : browsedPictures }[at.tab]?.() ?? [];
  const groups = [grid.flatMap((each) => [each, ...(each.stack ?? [])]), [view?.reference], [askedPair()?.target_picture]];
  const place = groups.findIndex((group) => group.some((each) => each?.image && each.id === at.large));
  return [groups[place], place === 0 && at.tab === "search" && view?.pins.length === 0];
}

export function renderEnlarged() {
  if (!at.large) viewer?.close();
  const [all, areResults] = at.large && !viewer ? neighbours() : [];
  if (!all) return;
  const reference = state.view?.reference;
  viewer = openViewer(all.map((each) => ({ source: each.image, name: each.id, about: () => factsOf(each) })), all.findIndex(({ id }) => id === at.large), {
    held: reference?.image && { source: reference.image, name: `Reference: ${reference.id}` },
    actions: (place) => actionsOn(all[place], areResults),
    onstep: (place) => writeAddress({ large: all[place].id }),
    onclose() {
      viewer = null;
      writeAddress({ large: "" });
    },
  });
}
