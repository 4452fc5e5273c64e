// All that the Search page is drawn from: the address, the server's replies, and what is not yet sent.

import { at, lastScroll, rememberScroll, writeAddress } from "./address.js";
import { $, toast } from "../common/dom.js";
import { stored } from "../common/local-value.js";
import { ask, keptToken, outcome } from "../common/net.js";

export const headers = { "x-visitor": keptToken("cirplant-visitor") };
export const state = {
  info: null, // The collection.
  view: null, // The dialogue, or null before one has begun.
  isWaiting: false, // Whether a change of the dialogue is on its way.
  gestures: 0, // Counts what the person has asked for, so that background work can give way.
  render: () => {},
  watchProgress: () => {},
};

const kept = stored("cirplant-tab", "sessionStorage");
const isNewVisit = performance.getEntriesByType("navigation")[0]?.type === "navigate";

// What belongs to this browser tab alone. It outlasts a reload. Change it with `keep`.
export const own = {
  draft: "", // What is typed in the sentence box.
  rewording: null, // The dialogue and step whose sentence the box is to replace.
  chosen: [], // Pictures ticked for pinning.
  pair: { target: "", sentence: "" }, // The pair that is being written.
  left: null, // The dialogue and step that "Start over" left.
  research: null, // Whether that part of the menu is open, once the person has said.
  ...(!isNewVisit && kept.get()),
};

export const keep = (changes) => kept.set(Object.assign(own, changes));

export function keepAndRender(changes) {
  keep(changes);
  state.render();
}

export const currentComposer = () =>
  state.info.composers.find(({ key }) => key === state.view?.settings.composer) ?? state.info.composers[0];

export const suits = (composer, reference) =>
  (reference ? composer.uploads || !(reference.upload || reference.box) : composer.words_alone);

let awaited = 0;

// The page is marked as busy until all such work is done.
export async function whileBusy(work) {
  awaited += 1;
  $("frame").ariaBusy = "true";
  try {
    return await work();
  } finally {
    awaited -= 1;
    $("frame").ariaBusy = String(awaited > 0);
  }
}

const lists = [];

// A list that mirrors the server. `addressOf` says which one the page needs now, if any.
export function mirroredList(addressOf, onload = (reply) => reply) {
  const list = { value: null, problem: null, address: null, calls: 0 };
  list.load = async (quietly) => {
    const address = addressOf();
    if (!address || address === list.address) return;
    const [call, before] = [++list.calls, JSON.stringify([list.value, list.problem])];
    list.address = address;
    const [reply, error] = await outcome(() => ask(address));
    if (call !== list.calls) return;
    if (error) list.address = null;
    if (error && list.value && !quietly) toast(error.message);
    Object.assign(list, error ? { problem: error.message } : { value: onload(reply), problem: null });
    if (JSON.stringify([list.value, list.problem]) !== before) state.render();
  };
  lists.push(list);
  return list;
}

// For when pictures have come or gone.
export function reloadLists() {
  for (const list of lists) list.address = null;
  return Promise.all(lists.map((list) => list.load(true)));
}

let arrivals = 0;
let isArriving = false;

// Draws the page that the address names, and then scrolls to `top`, if that is given.
export async function arrive(top = null, first = async () => {}) {
  const arrival = top === null ? null : ++arrivals;
  isArriving ||= top !== null;
  await whileBusy(async () => {
    await first();
    state.render();
    await Promise.all(lists.map((list) => list.load(false)));
    if (arrival !== arrivals) return;
    scrollTo(0, top);
    isArriving = false;
    rememberScroll();
  });
}

addEventListener("scroll", () => isArriving || rememberScroll(), { passive: true });

// A long list opens where it was left when one comes back to it. Any other page opens at its top.
export function go(changes, options) {
  const comesBack = ("tab" in changes && changes.tab !== at.tab) || (changes.d === "" && at.d);
  if (!isArriving) rememberScroll();
  if (!writeAddress(changes, options)) return arrive();
  const isList = at.tab === "subsets" || (at.tab === "search" && !at.d);
  return arrive(comesBack && isList ? lastScroll() : 0);
}
