// The sample's shortcut to the paper's task: six look-alikes, ranked by two composers.

import { h } from "../../common/dom.js";
import * as server from "../host/server.js";
import { changeView, start } from "../model/dialogue.js";
import { state } from "../model/state.js";
import { CIRPLANT, findCirplant } from "./learning.js";
import { thumbnail } from "./tiles.js";

// Where CIRPLANT has been made the default, the next composer stands beside it.
function twoComposers() {
  const [first, second] = state.collection.composers;
  return [first, first.key === CIRPLANT ? second : findCirplant(state.collection)];
}

function openShowcase({ pair, members }, beside) {
  const ids = members.map(({ id }) => id);

  async function request() {
    const started = await start(ids[0], "");
    const pinned = await server.sendCommand(started, { do: "subset", ids });
    return server.sendCommand(pinned, { do: "follow", number: pair }, beside);
  }

  return changeView(request, { tab: "compare", beside, reveal: pair, writing: "" });
}

export function showcaseCard() {
  const { showcase } = state.collection;
  if (!showcase || !findCirplant(state.collection)) return null;
  const [first, second] = twoComposers();
  const thumbnails = showcase.members.map((picture) => thumbnail(picture, ""));
  const words = h(
    "span",
    {},
    h("strong", {}, "See the paper's model at work"),
    h("span.fine", {}, `${second.title} beside ${first.title}, on six look-alikes`),
  );
  return h(
    "button.card.showcase",
    { "data-key": "showcase", onclick: () => openShowcase(showcase, second.key) },
    h("span.strip", {}, thumbnails),
    words,
  );
}
