// Rewording puts the last sentence back in the box. What is sent then takes its place.

import { $, button, h } from "../common/dom.js";
import { keepAndRender, own, state } from "./state.js";

const placeOf = (view) => `${view?.id} ${view?.step}`;

export const canReword = () => Boolean(state.view?.sentence);

// It ends by itself when the dialogue moves on, so that no other sentence is replaced.
export const isRewording = () => canReword() && own.rewording === placeOf(state.view);

export function startRewording() {
  keepAndRender({ rewording: placeOf(state.view), draft: state.view.sentence });
  const box = $("sentence");
  box.focus();
  box.setSelectionRange(box.value.length, box.value.length);
}

export function stopRewording() {
  keepAndRender({ rewording: null, draft: "" });
  $("sentence").focus();
}

export const rewordingNote = () => isRewording() && [
  h("span.fine", {}, "This replaces your last sentence."),
  button("Cancel", stopRewording),
];
