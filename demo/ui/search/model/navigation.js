// Goes to an address: draws its page, loads the lists that it needs, and sets the scroll position.

import { toastError } from "../../common/dom.js";
import { storedInTab } from "../../common/storage.js";
import { address, pageKey, writeAddress } from "../host/address.js";
import { hooks, whileBusy } from "./state.js";

const REMEMBERED_SCROLLS = 40;
const storedScrolls = storedInTab("cirplant-scrolls"); // A list of [page, scroll position].
const lists = [];
let latestArrival = 0;
let isArriving = false; // Until a page is drawn, the scroll position is not its own.

// A list's key leaves out the dialogue, so it keeps its position whatever becomes of that.
function scrollKey() {
  const { d, step, tab, first } = address;
  if (tab === "subsets" || tab === "shortlist") return `${tab} ${first}`;
  if (d) return `${tab} ${d} ${step}`;
  return pageKey({ ...address, first: "" });
}

export function lastScroll() {
  return new Map(storedScrolls.get()).get(scrollKey()) ?? 0;
}

function rememberScroll() {
  const key = scrollKey();
  const others = (storedScrolls.get() ?? []).filter(([page]) => page !== key);
  storedScrolls.set([...others.slice(-REMEMBERED_SCROLLS), [key, scrollY]]);
}

export function listenToScrolling() {
  const onscroll = () => {
    if (!isArriving) rememberScroll();
  };
  addEventListener("scroll", onscroll, { passive: true });
}

// A list from the server that follows the address. Tabs draw its `value`, or else its `problem`.
export class ServerList {
  value = null;
  problem = null;
  #options;
  #loadedQuery = null;
  #latestCall = 0;

  // `query()` returns what the page needs now, or null if it does not show this list.
  // `request(query)` asks the server, and the optional `accept(reply)` returns the value to keep.
  constructor(options) {
    this.#options = options;
    lists.push(this);
  }

  async load({ quietly }) {
    const { request, accept = (reply) => reply } = this.#options;
    const query = this.#options.query();
    if (!query || JSON.stringify(query) === this.#loadedQuery) return;
    this.#loadedQuery = JSON.stringify(query);
    this.#latestCall += 1;
    const call = this.#latestCall;
    const before = JSON.stringify([this.value, this.problem]);
    try {
      const reply = await request(query);
      if (call !== this.#latestCall) return;
      this.value = accept(reply);
      this.problem = null;
    } catch (error) {
      if (call !== this.#latestCall) return;
      this.#loadedQuery = null;
      this.problem = error.message;
      if (this.value && !quietly) toastError(error);
    }
    if (JSON.stringify([this.value, this.problem]) !== before) hooks.render();
  }

  reload() {
    this.#loadedQuery = null;
    return this.load({ quietly: true });
  }
}

// For when pictures have come or gone.
export function reloadLists() {
  return Promise.all(lists.map((list) => list.reload()));
}

// Awaits `prepare()`, draws the page that the address names, and scrolls to `scrollTop` if given.
export async function showPage({ scrollTop = null, prepare = async () => {} } = {}) {
  let arrival = null;
  if (scrollTop !== null) {
    latestArrival += 1;
    arrival = latestArrival;
    isArriving = true;
  }
  await whileBusy(async () => {
    await prepare();
    hooks.render();
    await Promise.all(lists.map((list) => list.load({ quietly: false })));
    if (arrival !== latestArrival) return;
    scrollTo(0, scrollTop);
    isArriving = false;
    rememberScroll();
  });
}

// Changes the address as `writeAddress` does, and shows the result.
// A long list that one comes back to opens where it was left. Any other page opens at its top.
export function navigate(changes, options) {
  const changesTab = "tab" in changes && changes.tab !== address.tab;
  const leavesDialogue = changes.d === "" && Boolean(address.d);
  if (!isArriving) rememberScroll();
  const isMove = writeAddress(changes, options);
  if (!isMove) return showPage();
  const isLongList = address.tab === "subsets" || (address.tab === "search" && !address.d);
  const comesBack = changesTab || leavesDialogue;
  return showPage({ scrollTop: isLongList && comesBack ? lastScroll() : 0 });
}

// The page beneath is not drawn again, so that the focus can return to what was clicked.
export function enlarge(picture) {
  writeAddress({ large: picture.id });
  hooks.renderEnlarged();
}

// Shows the browsed pictures from the first, with these changes to the address.
export function browseFromTop(changes) {
  return navigate({ ...changes, offset: "", count: "" });
}

export function filterBrowsedPictures({ when, ...placeFilter }) {
  return browseFromTop({ ...when, ...placeFilter });
}
