// Keeps the component's value equal to the id of the dialogue on show, and fires its events.

import { $ } from "../common/dom.js";
import { storedInTab } from "../common/storage.js";
import { gradio } from "./gradio.js";
import { openQuery, readQuery, viewsAfterPicks } from "./home.js";
import { state } from "../search/model/state.js";

const storedValueFromHost = storedInTab("cirplant-given");
let reportedResults = resultsKey(null);

const shownId = () => new URLSearchParams(readQuery()).get("d") ?? "";

// Pinned pictures count in the order in which they are ranked.
function resultsKey(view) {
  if (!view) return "";
  const idsOf = (pictures) => pictures.map(({ id }) => id);
  return JSON.stringify([view.id, idsOf(view.results), view.standings]);
}

function reportToHost() {
  const { view } = state;
  const id = view?.id ?? "";
  if (id !== shownId()) return; // The dialogue at the address is still being read.
  const results = resultsKey(view);
  if (id !== gradio.readValue()) gradio.writeValue(id);
  else if (results !== reportedResults) gradio.fire("change");
  reportedResults = results;
  if (view && viewsAfterPicks.delete(view)) {
    gradio.fire("select", { index: view.step, value: view.reference.id });
  }
}

function openValueFromHost() {
  const id = gradio.readValue();
  if (id === shownId()) return;
  storedValueFromHost.set(id);
  openQuery(id ? `?${new URLSearchParams({ d: id })}` : "");
}

// The host gives its first value again at each reload, when the visitor may have gone on from it.
const firstValue = gradio.readValue();
if (firstValue && firstValue !== storedValueFromHost.get()) openValueFromHost();
gradio.onValueFromHost = openValueFromHost;

// Every render fills this element.
new MutationObserver(reportToHost).observe($("content"), { childList: true });
