// What the owner wrote about the photos: the chips of what matched, and a photo's own labels.

import { act, say, startOver } from "./dialogue.js";
import { h, icon } from "../common/dom.js";

const ICONS = { person: "person", album: "folder", keyword: "tag", place: "place", marks: "star", camera: "camera" };

export const iconOfKind = (kind) => icon(ICONS[kind] ?? "text");

export function labelChips({ labels }) {
  const chip = ({ key, text, kind, role }) =>
    h(`button.chip.${role === "without" ? "against" : "plain"}`, { title: "Forget this", "aria-label": `Forget: ${text}`, "data-key": `label ${key}`, onclick: () => act({ do: "forget", text: key }) },
      iconOfKind(kind), h("span", {}, text), icon("close"));
  return labels.length > 0 && h("div.row", { id: "labels", role: "group", "aria-label": "Matched labels" }, labels.map(chip));
}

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
