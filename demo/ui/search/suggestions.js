// What to say next, as a row of small pictures to tap.

import { $, fillOrHide, h } from "../common/dom.js";
import { act, change, post, state } from "./state.js";

async function choose(seen, place) {
  const box = $("sentence");
  const texts = seen.suggestions.map(({ text }) => text);
  // From the row that was tapped, whatever arrives before this is sent.
  const done = await change(() => post({ ...seen, id: state.view.id }, { do: "choose", text: texts[place], passed: texts.slice(0, place) }));
  if (!done) return;
  // The sentence is now in the trail, and what is typed next adds to it. A draft stays.
  if (box.value.trim().replace(/\s+/g, " ") === seen.sentence) box.value = "";
  scrollTo(0, 0);
}

let drawn = "";

// `view` is null where there should be none.
export function renderSuggestions(view) {
  const { id, step, suggestions = [], has_more } = view ?? {};
  const key = JSON.stringify([id, step, suggestions, has_more]);
  if (key === drawn) return; // Drawing the row again would lose how far it was scrolled.
  drawn = key;
  const pill = ({ text, example }, place) =>
    h("button.suggestion", { type: "button", title: `Narrow the results to “${text}”`, "data-key": `suggestion ${text}`, onclick: () => choose(view, place) },
      h("img", { src: example.thumbnail, alt: "" }), h("span", {}, text));
  const decline = () => act({ do: "decline", passed: suggestions.map(({ text }) => text) });
  fillOrHide($("suggestions"), suggestions.length > 0 && h("div.suggested", {},
    suggestions.map(pill),
    has_more && h("button.suggestion.none", { type: "button", title: "Show other suggestions and more results", "data-key": "decline", onclick: decline }, "None of these")));
}
