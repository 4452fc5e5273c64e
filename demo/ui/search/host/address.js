// The search page's only way to its address and history, which home.js keeps.
//
// The address holds all of where the person is, so that a reload, Back and a link show the same.

import * as home from "./home.js";

const TABS = ["search", "shortlist", "compare", "subsets"];
const DEFAULTS = {
  d: "", // The dialogue's id.
  step: "",
  v: "", // The dialogue's version: how long its log was.
  tab: "search",
  // Which pictures are browsed before a dialogue.
  folder: "",
  after: "",
  before: "",
  place: "",
  offset: "",
  count: "",
  first: "", // The first subset that is listed.
  subsets: "", // How many subsets are listed.
  beside: "", // Compare's second composer.
  reveal: "", // The pair whose target is on show.
  writing: "", // Set while a pair is being written.
  earlier: "", // Set while the results from before "None of these" are on show.
  spread: [], // The stacks that are spread out, each by its top picture.
  large: "", // The picture in the enlarged view.
};
const NUMERIC_FIELDS = ["step", "v", "offset", "count", "first", "subsets", "reveal"];
// A change to one of these is a move to another page, which Back reverses.
const PAGE_FIELDS = ["d", "step", "tab", "folder", "after", "before", "place", "offset", "first"];
const RESET_BY_A_MOVE = { earlier: "", spread: [], large: "" };

export const PAGE_LINKS = { start: "./", judge: "judge?menu", results: "results" };

function readLocation() {
  const query = new URLSearchParams(home.readQuery());
  const fields = {};
  for (const name of Object.keys(DEFAULTS)) fields[name] = query.get(name) ?? "";
  for (const name of NUMERIC_FIELDS) {
    if (!/^\d{1,15}$/.test(fields[name])) fields[name] = "";
  }
  if (!TABS.includes(fields.tab)) fields.tab = DEFAULTS.tab;
  fields.spread = query.getAll("spread");
  return fields;
}

// The current address, with the fields of DEFAULTS. Change it only by `writeAddress`.
export const address = readLocation();

function queryOf(fields) {
  const query = new URLSearchParams();
  for (const [name, valueOrList] of Object.entries(fields)) {
    for (const value of [valueOrList].flat()) {
      if (value !== DEFAULTS[name]) query.append(name, value);
    }
  }
  return String(query) ? `?${query}` : "";
}

// Returns a link to the search page with these fields.
export function linkTo(fields) {
  return home.linkWithQuery(queryOf(fields));
}

// Returns a string that is equal for two addresses of the same page.
export function pageKey(fields) {
  return JSON.stringify(PAGE_FIELDS.map((name) => fields[name]));
}

function asStrings(changes) {
  const fields = {};
  for (const [name, value] of Object.entries(changes)) {
    fields[name] = Array.isArray(value) ? value : String(value ?? "");
  }
  return fields;
}

// What is stored with the current history entry:
//   position   counts the entries from the one with which the page was opened
//   enlarged   whether the entry was added for the enlarged view
//   afterUndo  whether Undo led to it, so that the entries before it may be of later steps
function readEntry() {
  return { position: 0, enlarged: false, afterUndo: false, ...home.readHistoryEntry() };
}

let entry = readEntry();

// Opening the enlarged view adds a history entry. Closing it leaves that entry the same as the one
// before: a spare. The next move takes a spare entry over, and Back skips it.
let isOnSpareEntry = false;

// Changes some fields, and returns whether that was a move to another page.
// With `replace` it is never a move. After either option, Back does not return to the old address.
export function writeAddress(changes, { replace = false, isUndo = false } = {}) {
  const old = { ...address };
  const fields = asStrings(changes);
  const isMove = !replace && pageKey({ ...old, ...fields }) !== pageKey(old);
  if (isMove) Object.assign(address, RESET_BY_A_MOVE);
  Object.assign(address, fields);
  const query = queryOf(address);
  if (query === queryOf(old)) return false;

  const opensEnlarged = !replace && Boolean(address.large) && !old.large;
  const closesEnlarged = Boolean(old.large) && !address.large;
  const isNewPlace = isMove || opensEnlarged;
  const addsEntry = isNewPlace && !isOnSpareEntry && !isUndo;
  if (isNewPlace) isOnSpareEntry = false;
  else if (closesEnlarged && entry.enlarged) isOnSpareEntry = true;

  entry = {
    position: addsEntry ? entry.position + 1 : entry.position,
    enlarged: Boolean(address.large) && (isNewPlace || entry.enlarged),
    afterUndo: isNewPlace ? isUndo : entry.afterUndo,
  };
  if (addsEntry) home.addHistoryEntry(entry, query);
  else home.replaceHistoryEntry(entry, query);
  return isMove;
}

// Calls `onArrival()` after Back or Forward, once `address` says where that led.
// Back skips entries that show the same page, or a step that was undone. For each of those it calls
// `onSkip(promise)`, and the promise resolves at the next entry.
export function listenToHistory({ onArrival, onSkip }) {
  let isSkippingUndone = false;

  function skipEntry() {
    // Before the first entry there may be nothing to go back to, so it must match what is shown.
    const isFirstEntry = entry.position === 0;
    if (isFirstEntry) home.replaceHistoryEntry(entry, queryOf(address));
    const arrival = home.goBack();
    if (!isFirstEntry) onSkip(arrival);
  }

  home.listenToTraversals(() => {
    const leftEntry = entry;
    entry = readEntry();
    const next = readLocation();
    const isBack = entry.position < leftEntry.position;
    const isSamePage = pageKey(next) === pageKey(address);
    const isLaterStep = next.d === address.d && Number(next.step) > Number(address.step);
    const followsUndo = isBack && (leftEntry.afterUndo || isSkippingUndone);
    const repeatsSpare = isOnSpareEntry && isSamePage && !next.large;
    isSkippingUndone = followsUndo && (isSamePage || isLaterStep);
    isOnSpareEntry = false;
    if (repeatsSpare || isSkippingUndone) {
      skipEntry();
      return;
    }
    Object.assign(address, next);
    onArrival();
  });
}
