// The turns so far, those that were gone back from, the other branches, and Undo.

import { act, change, post, startOver } from "./dialogue.js";
import { $, button, fill, h, icon } from "../common/dom.js";
import { canReword, startRewording } from "./rewording.js";
import { state } from "./state.js";
import { thumbnail } from "./tiles.js";

// An impatient click may be queued behind the one that reached the end.
const undoOrRedo = (name) => change(() => (state.view[`can_${name}`] ? post(state.view, { do: name }) : state.view));

const rewordButton = () =>
  h("button.reword", { title: "Reword this (Up key)", "aria-label": "Reword the last sentence", "data-key": "reword", onclick: startRewording }, icon("pencil"));

const stop = (step, picture, text, current) => h("li", {},
  h("button", { "aria-current": current && "step", title: "Go to this turn", "data-key": `step ${step}`, onclick: () => act({ do: "go", number: step }) },
    thumbnail(picture), text),
  current && canReword() && rewordButton());

function words({ sentence, tapped, removed }, isLast) {
  if (sentence) return h(removed ? "s.words.tapped" : tapped ? "span.words.tapped" : "span.words", {}, sentence);
  return h("span.words.soft", {}, sentence === null && isLast ? "What should differ?" : "by the picture alone");
}

const turns = (list, current) => list.map((turn) => stop(turn.step, turn.picture, words(turn, turn === list.at(-1)), turn === current));

const leap = (step, name, label) => step !== null && h("li", {},
  h("button", { title: label, "data-key": label, "data-repeats": true, onclick: () => act({ do: "go", number: step }) },
    h("span.blank", {}, icon(name)), h("span.words.soft", {}, label)));

export function renderTrail({ earlier, trail, later, latest, branches, can_undo, can_redo }) {
  const move = (name, label, possible) =>
    h("button.button.small", { "aria-label": label, "data-key": `history ${name}`, "data-repeats": true, disabled: !possible, onclick: () => undoOrRedo(name) },
      icon(name), h("span", {}, label));
  const strip = h("div.stops", {},
    h("ol.trail", { id: "turns" }, leap(earlier, "previous", "Earlier turns"), turns(trail, trail.at(-1))),
    later.length > 0 && h("ol.trail", { id: "later", "aria-label": "Later turns" }, turns(later), leap(latest, "next", "The last turn")));
  fill($("trail"), h("h3", {}, "Trail"), strip,
    h("div.row.history", {}, move("undo", "Undo", can_undo), move("redo", "Redo", can_redo), button("Start over", startOver)));
  $("branches").hidden = !branches.length;
  fill($("branch-count"), `Other branches (${branches.length})`);
  fill($("branch-list"), branches.map(({ step, picture, sentences }) => stop(step, picture, words({ sentence: sentences.join(" → ") }))));
  // Scroll to this turn and the next. On a phone the trail runs sideways.
  const here = strip.querySelector("[aria-current]").parentNode.getBoundingClientRect();
  strip.scrollLeft = here.right - strip.getBoundingClientRect().right + (later.length ? here.width : 0);
  strip.scrollTop = here.bottom - strip.getBoundingClientRect().bottom + (later.length ? here.height : 0);
}
