// What the search page is drawn from, besides the address: the server's replies, and unsent input.

import { $ } from "../../common/dom.js";
import { isNewVisit, storedInTab } from "../../common/storage.js";

export const state = {
  collection: null, // The server's description of the collection.
  view: null, // The server's view of the dialogue, or null before one has begun.
  isWaiting: false, // Whether a change to the dialogue is on its way.
  actionCount: 0, // Rises with each thing that the person asks for, so background work can give way.
};

// search.js sets these, so that any module can call on the panels and tabs without importing them.
export const hooks = { render: () => {}, renderEnlarged: () => {}, checkCollection: () => {} };

const storedSession = storedInTab("cirplant-tab");

// What belongs to this browser tab alone, and outlasts a reload. Change it only by `updateSession`.
export const session = {
  draft: "", // What is typed in the sentence box.
  rewording: null, // The dialogue and step whose sentence the draft is to replace.
  chosen: [], // The pictures that are ticked for pinning.
  pair: { target: "", sentence: "" }, // The pair that is being written.
  left: null, // The address of the dialogue that "Start over" left.
  research: null, // Whether the menu's research tools are open, once the person has chosen.
};
if (!isNewVisit) Object.assign(session, storedSession.get());

export function updateSession(changes) {
  Object.assign(session, changes);
  storedSession.set(session);
}

export function updateSessionAndRender(changes) {
  updateSession(changes);
  hooks.render();
}

// The dialogue's composer, or the default one.
export function currentComposer() {
  const { composers } = state.collection;
  return composers.find(({ key }) => key === state.view?.settings.composer) ?? composers[0];
}

// Whether the composer can rank from this reference, which is null in a search by words alone.
export function acceptsReference(composer, reference) {
  if (!reference) return composer.words_alone;
  const needsEncoding = reference.upload || reference.box;
  return composer.uploads || !needsEncoding;
}

export function hasPins() {
  return state.view?.pins.length > 0;
}

let busyCount = 0;

// Returns the result of the async `work`. The page is marked as busy until all such work is done.
export async function whileBusy(work) {
  busyCount += 1;
  $("frame").ariaBusy = "true";
  try {
    return await work();
  } finally {
    busyCount -= 1;
    $("frame").ariaBusy = String(busyCount > 0);
  }
}
