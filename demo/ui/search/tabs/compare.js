// The Compare tab: the pinned pictures, with their ranks among themselves and in the collection.
//
// The view has one entry in `standings` for each composer that ranks them.

import { $, button, h, option } from "../../common/dom.js";
import { withCommas } from "../../common/numbers.js";
import { address, writeAddress } from "../host/address.js";
import { pinLookAlikes, readAgain } from "../model/dialogue.js";
import { enlarge } from "../model/navigation.js";
import { canExplain } from "../model/reasons.js";
import { hasPins, state } from "../model/state.js";
import { graphPanel, loopHelp, revealedTarget, revealPanel } from "../widgets/dataset.js";
import { reasonsSideBySide } from "../widgets/reasons.js";
import { tile } from "../widgets/tiles.js";
import {
  chooseTargetAction,
  isChosenTarget,
  pairForm,
  savedPairsPanel,
  startWritingPair,
  useAsReferenceLink,
} from "./pairs.js";

const GAP = 8;
const SMALLEST_PICTURE = 230; // Below this many pixels, scrolling is better than fitting.
const PHONE_WIDTH = 480;
const RANK_NOTE =
  "The two ranks disagree here. The pinned pictures are ranked afresh among themselves, by weights made for telling look-alikes apart.";

function rankLine({ title, ranks, problem }, picture) {
  const place = ranks.findIndex(({ id }) => id === picture.id);
  if (place < 0) return problem && h("p.standing.soft", {}, `${title}: not ranked`);
  const { standings, whole_depth } = state.view;
  const { score, whole } = ranks[place];
  const overall = whole ? `#${withCommas(whole)}` : `below #${withCommas(whole_depth)}`;
  const scoreText = `score ${score.toFixed(3)}`;
  const composerName = standings.length > 1 && h("strong", {}, `${title} `);
  return h(
    place === 0 ? "p.standing.first" : "p.standing",
    { title: `${title} · ${overall} in the whole collection · ${scoreText}` },
    h("b", {}, `#${place + 1}`),
    h("span", {}, composerName, `${overall} overall`),
    h("span.soft", {}, scoreText),
  );
}

function caption(picture, isReference) {
  if (isReference) {
    const note = !address.writing && h("span.soft", {}, "not ranked");
    return h("p.standing", {}, h("strong", {}, "Reference"), note);
  }
  if (address.writing) return useAsReferenceLink(picture);
  return state.view.standings.map((standing) => rankLine(standing, picture));
}

function clickActionFor(picture, isReference) {
  if (isReference) return { title: "Enlarge the reference", onclick: () => enlarge(picture) };
  return address.writing ? chooseTargetAction(picture) : null;
}

function pictureCard(picture) {
  const { reference } = state.view;
  const isReference = picture.id === reference?.id;
  const isTarget = address.writing ? isChosenTarget(picture) : revealedTarget() === picture.id;
  const fullSize = { ...picture, thumbnail: picture.image, box: isReference && reference.box };
  const options = {
    badge: isTarget && h("span.badge.good", {}, "Target"),
    isPlain: true,
    clickAction: clickActionFor(picture, isReference),
  };
  const card = h(
    "div.card.contender",
    {},
    tile(fullSize, options),
    h("div.standings", {}, caption(picture, isReference)),
  );
  card.classList.toggle("is-reference", isReference);
  card.classList.toggle("is-target", isTarget);
  return card;
}

// The reference comes first, even if it is not pinned itself, and then the others by rank.
export function comparedPictures() {
  if (!hasPins()) return [];
  const { reference, pins, standings } = state.view;
  const rankedIds = standings[0].ranks.map(({ id }) => id);
  const others = pins.filter(({ id }) => id !== reference?.id);
  others.sort((one, other) => rankedIds.indexOf(one.id) - rankedIds.indexOf(other.id));
  return reference?.image ? [reference, ...others] : others;
}

// Width over height, of the pictures that have loaded.
function medianAspect(grid) {
  const images = [...grid.querySelectorAll(".pick img")];
  const aspects = images.map((image) => image.naturalWidth / image.naturalHeight).filter(Boolean);
  aspects.sort((one, other) => one - other);
  return aspects[Math.floor(aspects.length / 2)] ?? 1;
}

// A grid that starts far down, below the controls, gets the whole window once it is scrolled to.
function availableHeight(grid) {
  const top = grid.getBoundingClientRect().top + scrollY;
  const stickyBar = $("frame").querySelector(".bar");
  const heightAbove = top < innerHeight / 4 ? top : stickyBar.offsetHeight;
  return innerHeight - GAP - heightAbove;
}

// Gives the grid the number of columns that shows its pictures largest without scrolling.
function fitToWindow(grid) {
  if (!grid.isConnected) return;
  const count = grid.children.length;
  const aspect = medianAspect(grid);
  const captions = [...grid.querySelectorAll(".standings")];
  const captionHeight = Math.max(...captions.map((each) => each.offsetHeight)) + 2;
  const gridHeight = availableHeight(grid);

  const layouts = [];
  for (let columns = 1; columns <= count; columns++) {
    const rows = Math.ceil(count / columns);
    const width = (grid.clientWidth - GAP * (columns - 1)) / columns;
    const height = (gridHeight - GAP * (rows - 1)) / rows - captionHeight;
    const longerSide = Math.min(width, height * aspect) * Math.max(1, 1 / aspect);
    layouts.push({ columns, width, height, longerSide });
  }
  let best = layouts.reduce((one, other) => (other.longerSide > one.longerSide ? other : one));

  // An upright phone gets one column: two would be no larger than the results.
  const halfWidth = grid.clientWidth / 2 - GAP;
  const smallest =
    innerWidth < PHONE_WIDTH ? grid.clientWidth : Math.min(SMALLEST_PICTURE, halfWidth);
  if (best.longerSide < smallest) {
    best = layouts.findLast(({ width }) => width >= smallest);
    best.height = Math.min(best.width / aspect, gridHeight - captionHeight);
  }
  const height = Math.min(best.height, (1.2 * best.width) / aspect);
  grid.style.setProperty("--columns", best.columns);
  grid.style.setProperty("--height", `${Math.floor(height)}px`);
}

// Call it once the tab is on the page, and whenever the window changes size.
export function fitComparedPictures() {
  $("content").querySelectorAll(".six").forEach(fitToWindow);
}

function pictureGrid() {
  const grid = h(
    "div.six",
    { onloadcapture: () => fitToWindow(grid) },
    comparedPictures().map(pictureCard),
  );
  return grid;
}

function secondComposerMenu() {
  const others = state.collection.composers.filter(
    ({ key }) => key !== state.view.settings.composer,
  );
  function onchange(event) {
    writeAddress({ beside: event.target.value });
    readAgain();
  }
  return h(
    "select",
    { id: "beside", "aria-label": "A second search method", "data-key": "beside", onchange },
    option("", "A second method…", address.beside),
    others.map(({ key, title }) => option(key, `Beside ${title}`, address.beside)),
  );
}

function headline({ wanted, standings }) {
  if (standings[0].problem) return "Not ranked yet";
  return wanted ? `Ranked for “${wanted}”` : "Ranked by likeness to the reference";
}

// Whether the order among the pinned differs from their order in the whole collection.
function ranksDisagree({ ranks }) {
  const overall = ranks.map(({ whole }) => whole ?? Infinity);
  return overall.some((rank, place) => place > 0 && rank < overall[place - 1]);
}

// What stands above or beside the pictures.
export function compareHeading() {
  if (address.writing) return pairForm();
  const { standings, subset } = state.view;
  const writeButton = button("Write a pair", startWritingPair);
  return [
    loopHelp(),
    h("h2", {}, headline(state.view)),
    standings.map(({ title, problem }) => problem && h("p.fine", {}, `${title}: ${problem}`)),
    subset?.for_training &&
      h(
        "p.fine",
        {},
        "This subset is from the train split, so a trained composer has seen its answers.",
      ),
    revealPanel(),
    standings.some(ranksDisagree) && h("p.fine", { id: "rank-note" }, RANK_NOTE),
    h("div.row.compare-tools", {}, secondComposerMenu(), writeButton),
  ];
}

// Explains the dialogue's own composer, and not one that is beside it.
export function compareReasons() {
  const { pins, standings } = state.view;
  const ranked = standings[0].ranks.map(({ id }) => pins.find((picture) => picture.id === id));
  const composerName = standings.length > 1 ? standings[0].title : "";
  return ranked.every(canExplain) && reasonsSideBySide(ranked, composerName);
}

function nothingPinned() {
  const reference = state.view?.reference;
  const canPin = Boolean(reference?.image);
  return h(
    "div.empty.column",
    {},
    h(
      "p",
      {},
      "Nothing is pinned. Pin the six look-alikes of any picture, or tick a few results, and see whether a sentence can tell them apart.",
    ),
    canPin &&
      button("Pin the six around the reference", () => pinLookAlikes(reference), "primary.centre"),
  );
}

export function compareTab() {
  if (!hasPins()) return [nothingPinned(), savedPairsPanel()];
  return [
    pictureGrid(),
    !address.writing &&
      h(
        "p.fine",
        {},
        "The rank among the pinned is what RecallSubset counts. The overall rank, in the whole collection, is what Recall counts.",
      ),
    h("div.panels", {}, graphPanel(), savedPairsPanel()),
  ];
}
