// Where the person is. All of it is in the address, so that a reload, Back and a link show the same.

import { stored } from "../common/local-value.js";

const TABS = ["search", "shortlist", "compare", "subsets"];
const HOME = {
  d: "", step: "", v: "", // The dialogue, its step, and how long its log was.
  tab: "search",
  folder: "", after: "", before: "", place: "", offset: "", count: "", // The pictures being browsed.
  first: "", subsets: "", // The first subset that is listed, and how many are.
  beside: "", // Compare's second composer.
  reveal: "", // The pair whose target is on show.
  writing: "", // Set while a pair is being written.
  earlier: "", // Set while the results from before "None of these" are on show.
  spread: [], // The stacks that are laid out, each by its top picture.
  large: "", // The picture in the enlarged view.
};
const NUMBERS = ["step", "v", "offset", "count", "first", "subsets", "reveal"];
// A change of one of these is a move, which Back reverses. The others only adjust a page.
const PLACE = ["d", "step", "tab", "folder", "after", "before", "place", "offset", "first"];
const LEFT_BEHIND = { earlier: "", spread: [], large: "" };
const REMEMBERED_SCROLLS = 40;

function fromLocation() {
  const given = new URLSearchParams(location.search);
  const found = Object.fromEntries(Object.keys(HOME).map((name) => [name, given.get(name) ?? ""]));
  for (const name of NUMBERS) if (!/^\d{1,15}$/.test(found[name])) found[name] = "";
  return { ...found, tab: TABS.includes(found.tab) ? found.tab : HOME.tab, spread: given.getAll("spread") };
}

export const at = fromLocation();

export function linkTo(where) {
  const pairs = Object.entries(where).flatMap(([name, value]) =>
    [value].flat().filter((each) => each !== HOME[name]).map((each) => [name, each]));
  return new URL(`./?${new URLSearchParams(pairs)}`.replace(/\?$/, ""), location.href).href;
}

const placeOf = (where) => JSON.stringify(PLACE.map((name) => where[name]));

// Closing the enlarged view leaves an entry that is the same as the one before it. The next move
// takes that entry over, and Back passes through it.
let onSpareEntry = false;

// Returns whether it was a move. With `replace`, Back does not return to where it was from.
export function writeAddress(changes, { replace = false } = {}) {
  const given = Object.fromEntries(Object.entries(changes).map(([name, value]) => [name, Array.isArray(value) ? value : String(value ?? "")]));
  const moved = placeOf({ ...at, ...given }) !== placeOf(at);
  const [wasLarge, link] = [Boolean(at.large), linkTo(at)];
  Object.assign(at, moved && !replace && LEFT_BEHIND, given);
  if (linkTo(at) === link) return false;
  const isNew = !replace && (moved || (at.large && !wasLarge));
  const pushes = isNew && !onSpareEntry;
  onSpareEntry = !isNew && (onSpareEntry || (wasLarge && !at.large && Boolean(history.state?.enlarged)));
  const enlarged = Boolean(at.large) && (isNew || Boolean(history.state?.enlarged));
  history[pushes ? "pushState" : "replaceState"]({ enlarged }, "", linkTo(at));
  return moved && !replace;
}

// `follow` is called once `at` says where Back or Forward has led.
export function listenToHistory(follow) {
  history.scrollRestoration = "manual";
  addEventListener("popstate", () => {
    const [next, wasSpare] = [fromLocation(), onSpareEntry];
    onSpareEntry = false;
    if (wasSpare && !next.large && placeOf(next) === placeOf(at)) return history.back();
    Object.assign(at, next);
    follow();
  });
}

const scrolls = stored("cirplant-scrolls", "sessionStorage");

// A list keeps its scroll position, whatever has become of the dialogue meanwhile.
function scrolledPage() {
  const { d, step, tab, first } = at;
  if (tab === "subsets" || tab === "shortlist") return `${tab} ${first}`;
  return d ? `${tab} ${d} ${step}` : placeOf({ ...at, first: "" });
}

export const lastScroll = () => new Map(scrolls.get()).get(scrolledPage()) ?? 0;

export function rememberScroll() {
  const others = (scrolls.get() ?? []).filter(([page]) => page !== scrolledPage());
  scrolls.set([...others.slice(-REMEMBERED_SCROLLS), [scrolledPage(), scrollY]]);
}
