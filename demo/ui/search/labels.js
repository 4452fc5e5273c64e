// What the owner wrote about the photos: the labels' icons, and a photo's own labels.

import { say, startOver } from "./dialogue.js";
import { h, icon } from "../common/dom.js";

const ICONS = { person: "person", album: "folder", keyword: "tag", place: "place", marks: "star", camera: "camera" };

export const iconOfKind = (kind) => icon(ICONS[kind] ?? "text");

// A click starts a new search, since the label is of another picture than the reference.
export function ownLabels(labels, closeViewer) {
  const search = (sentence) => {
    closeViewer();
    startOver();
    say(sentence);
  };
  return labels.map(({ kind, text, sentence }) =>
    h("button.chip.plain", { title: "Search by this", "aria-label": `Search by: ${text}`, onclick: () => search(sentence) }, iconOfKind(kind), h("span", {}, text)));
}
