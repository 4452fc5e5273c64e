// Suggestions for what to say next, as a row of small pictures to tap.

import { $, fillOrHide, h } from "../../common/dom.js";
import { thumbnailAddress } from "../host/server.js";
import { changeView, sendFrom } from "../model/dialogue.js";

let drawnKey = "";

function answer(view, command) {
  return changeView(() => sendFrom(view, command), { earlier: "" });
}

function suggestionRow(view) {
  const texts = view.suggestions.map(({ text }) => text);

  function suggestionButton({ text, example }, place) {
    // The person has read past those on its left, which tells the ranking something too.
    const onclick = () => answer(view, { do: "choose", text, passed: texts.slice(0, place) });
    const attributes = {
      type: "button",
      title: `Narrow the results to “${text}”`,
      "data-key": `suggestion ${text}`,
      onclick,
    };
    const image = h("img", { src: thumbnailAddress(example), alt: "" });
    return h("button.suggestion", attributes, image, h("span", {}, text));
  }

  async function decline() {
    await answer(view, { do: "decline", passed: texts });
    scrollTo(0, 0);
  }

  const declineButton = h(
    "button.suggestion.none",
    {
      type: "button",
      title: "Show other suggestions and other results",
      "data-key": "decline",
      onclick: decline,
    },
    "None of these",
  );
  return h("div.suggested", {}, view.suggestions.map(suggestionButton), declineButton);
}

// With a `view` of null, the row is hidden.
export function renderSuggestions(view) {
  const { id, step, version, suggestions = [] } = view ?? {};
  const key = JSON.stringify([id, step, version, suggestions]);
  if (key === drawnKey) return; // Drawing the row again would lose how far it was scrolled.
  drawnKey = key;
  fillOrHide($("suggestions"), suggestions.length > 0 && suggestionRow(view));
}
