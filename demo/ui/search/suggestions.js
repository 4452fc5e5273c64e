// What to say next, as a row of small pictures to tap.

import { change, post } from "./dialogue.js";
import { $, fillOrHide, h } from "../common/dom.js";
import { state } from "./state.js";

// From the row that was tapped, whatever arrives before this is sent.
const answer = (seen, action) => change(() => post({ ...seen, id: state.view.id }, action), { earlier: "" });

let drawn = "";

// `view` is null where there should be none.
export function renderSuggestions(view) {
  const { id, step, version, suggestions = [] } = view ?? {};
  const key = JSON.stringify([id, step, version, suggestions]);
  if (key === drawn) return; // Drawing the row again would lose how far it was scrolled.
  drawn = key;
  const texts = suggestions.map(({ text }) => text);
  const pill = ({ text, example }, place) =>
    h("button.suggestion", { type: "button", title: `Narrow the results to “${text}”`, "data-key": `suggestion ${text}`, onclick: () => answer(view, { do: "choose", text, passed: texts.slice(0, place) }) },
      h("img", { src: example.thumbnail, alt: "" }), h("span", {}, text));
  const decline = () => answer(view, { do: "decline", passed: texts }).then(() => scrollTo(0, 0));
  fillOrHide($("suggestions"), suggestions.length > 0 && h("div.suggested", {},
    suggestions.map(pill),
    h("button.suggestion.none", { type: "button", title: "Show other suggestions and other results", "data-key": "decline", onclick: decline }, "None of these")));
}
