// Why the pictures rank as they do. It is fetched when someone looks, so that no turn waits for it.

import { address } from "../host/address.js";
import * as server from "../host/server.js";
import { state } from "./state.js";

// Each view has its own replies, so none can be drawn beside another goal's chips.
const repliesByView = new WeakMap();

// Returns a {value, arrival}. The value is null until the promise `arrival` is fulfilled with it.
// A request that fails gives an empty value, and is made again when someone next looks.
function ask(question, request) {
  const { view, collection } = state;
  if (!repliesByView.has(view)) repliesByView.set(view, new Map());
  const replies = repliesByView.get(view);
  const key = JSON.stringify([question, collection.revision, Boolean(collection.finding_parts)]);
  if (replies.has(key)) return replies.get(key);

  async function receive() {
    try {
      reply.value = await request(view);
      return reply.value;
    } catch {
      replies.delete(key);
      return {};
    }
  }

  const reply = { value: null };
  reply.arrival = receive();
  replies.set(key, reply);
  return reply;
}

export function canExplain(picture) {
  const { view, collection } = state;
  if (!view || !collection.has_parts || address.writing) return false;
  if (address.tab !== "search" && address.tab !== "compare") return false;
  const isIt = ({ id }) => id === picture.id;
  const isResult = view.results.some((result) => isIt(result) || result.stack?.some(isIt));
  return isResult && picture.id !== view.reference?.id;
}

// The value maps each id to its reasons. A picture that has no explanation is left out.
export function askForReasons(ids) {
  const forCompare = address.tab === "compare";
  return ask([ids, forCompare], (view) => server.listReasons(view, ids, forCompare));
}

// The value maps each result's id to the box around the part that best fits the chip.
export function askForMarks(chipKey) {
  return ask(chipKey, (view) => server.listMarks(view, chipKey));
}
