// The trail: the turns so far, the later turns that were gone back from, other branches, and Undo.

import { $, button, fill, h, icon } from "../../common/dom.js";
import { canReword, goToStep, redo, startOver, startRewording, undo } from "../model/dialogue.js";
import { thumbnail } from "../widgets/tiles.js";

function rewordButton() {
  const attributes = {
    title: "Reword this (Up key)",
    "aria-label": "Reword the last sentence",
    "data-key": "reword",
    onclick: startRewording,
  };
  return h("button.reword", attributes, icon("pencil"));
}

function stepRow({ step, picture }, words, isCurrent = false) {
  const attributes = {
    "aria-current": isCurrent && "step",
    title: "Go to this turn",
    "data-key": `step ${step}`,
    onclick: () => goToStep(step),
  };
  return h(
    "li",
    {},
    h("button", attributes, thumbnail(picture), words),
    isCurrent && canReword() && rewordButton(),
  );
}

function turnWords({ sentence, tapped, removed }, isLast = false) {
  if (!sentence) {
    const isUnanswered = sentence === null && isLast;
    return h("span.words.soft", {}, isUnanswered ? "What should differ?" : "by the picture alone");
  }
  if (removed) return h("s.words.tapped", {}, sentence);
  return h(tapped ? "span.words.tapped" : "span.words", {}, sentence);
}

function turnRows(turns, currentTurn) {
  return turns.map((turn) =>
    stepRow(turn, turnWords(turn, turn === turns.at(-1)), turn === currentTurn),
  );
}

function branchRow(branch) {
  return stepRow(branch, turnWords({ sentence: branch.sentences.join(" → ") }));
}

// A long trail is cut short, and this row leads to a step beyond the cut.
function jumpRow(step, iconName, label) {
  if (step === null) return null;
  const attributes = {
    title: label,
    "data-key": label,
    "data-repeats": true,
    onclick: () => goToStep(step),
  };
  return h(
    "li",
    {},
    h("button", attributes, h("span.blank", {}, icon(iconName)), h("span.words.soft", {}, label)),
  );
}

function historyButton(iconName, label, onclick, isPossible) {
  const attributes = {
    "aria-label": label,
    "data-key": `history ${iconName}`,
    "data-repeats": true,
    disabled: !isPossible,
    onclick,
  };
  return h("button.button.small", attributes, icon(iconName), h("span", {}, label));
}

// Brings the current turn into view, and the next if there is one. On a phone the trail runs sideways.
function scrollToCurrentTurn(scroller, hasLaterTurns) {
  const turn = scroller.querySelector("[aria-current]").parentNode.getBoundingClientRect();
  const frame = scroller.getBoundingClientRect();
  scroller.scrollLeft = turn.right - frame.right + (hasLaterTurns ? turn.width : 0);
  scroller.scrollTop = turn.bottom - frame.bottom + (hasLaterTurns ? turn.height : 0);
}

export function renderTrail(view) {
  const { trail, later, branches } = view;
  const turnsSoFar = h(
    "ol.trail",
    { id: "turns" },
    jumpRow(view.earlier, "previous", "Earlier turns"),
    turnRows(trail, trail.at(-1)),
  );
  const laterTurns =
    later.length > 0 &&
    h(
      "ol.trail",
      { id: "later", "aria-label": "Later turns" },
      turnRows(later),
      jumpRow(view.latest, "next", "The last turn"),
    );
  const scroller = h("div.stops", {}, turnsSoFar, laterTurns);
  const buttons = h(
    "div.row.history",
    {},
    historyButton("undo", "Undo", undo, view.can_undo),
    historyButton("redo", "Redo", redo, view.can_redo),
    button("Start over", startOver),
  );
  fill($("trail"), h("h3", {}, "Trail"), scroller, buttons);
  $("branches").hidden = branches.length === 0;
  fill($("branch-count"), `Other branches (${branches.length})`);
  fill($("branch-list"), branches.map(branchRow));
  scrollToCurrentTurn(scroller, later.length > 0);
}
