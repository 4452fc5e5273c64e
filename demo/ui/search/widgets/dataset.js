// An annotated dataset on the page: its sentences, their targets, and a subset's pairs as a graph.
//
// A pair is a reference, a sentence and a target. A subset's loop is a chain of its pairs, in which
// each target is the next reference, that ends where it began.

import { $, button, fill, h, svg } from "../../common/dom.js";
import { withCommas } from "../../common/numbers.js";
import { address } from "../host/address.js";
import { thumbnailAddress } from "../host/server.js";
import { act } from "../model/dialogue.js";
import { enlarge, navigate } from "../model/navigation.js";
import { hasPins, state } from "../model/state.js";
import { thumbnail } from "./tiles.js";

const GRAPH_RADIUS = 118;
const NODE_SIZE = 60;
const ARROW_GAP = 6;
const LOOP_HELP =
  "“Step round the loop” asks this subset's sentences in turn. Each one's target becomes the next reference.";

function askPair(id) {
  return act({ do: "follow", number: id }, { writing: "" });
}

// The pair whose sentence is the current one, if any.
export function askedPair() {
  return state.view?.offers.find((pair) => pair.asked);
}

// The id of the asked pair's target once the person has revealed it, and otherwise null.
export function revealedTarget() {
  const pair = askedPair();
  const isRevealed = pair && !address.writing && String(pair.id) === address.reveal;
  return isRevealed ? pair.target : null;
}

// The server ranks the pair as evaluation does, so "Not this" and memory cannot flatter it.
function verdict({ place, target, target_picture }) {
  const { pins, whole_depth } = state.view;
  if (!target_picture)
    return `The target, ${target}, cannot be ranked: it is not in the collection, or the search failed.`;
  if (place === 1) return "Found: the composer put the target first.";
  if (!place) return `Missed: the target is below number ${withCommas(whole_depth)}.`;
  const among = pins.length > 0 ? " of the pinned" : "";
  return `Missed: the target is number ${withCommas(place)}${among}.`;
}

// With two composers in Compare, where each put the target.
function twoVerdicts({ target }) {
  const { standings } = state.view;
  const places = standings.map(({ ranks }) => ranks.findIndex(({ id }) => id === target) + 1);
  if (address.tab !== "compare" || places.length < 2 || places.includes(0)) return null;
  return standings.map(({ title }, index) => {
    const place = places[index] === 1 ? "first" : `at number ${places[index]}`;
    return h("p", {}, h("strong", {}, title), ` put the target ${place}.`);
  });
}

function resultsDisagreeWithVerdict(pair) {
  const { results } = state.view;
  const placeInResults = results.findIndex(({ id }) => id === pair.target) + 1;
  if (placeInResults) return placeInResults !== pair.place;
  return Boolean(pair.place) && pair.place <= results.length;
}

function verdictBanner(pair) {
  const target = pair.target_picture;
  const targetButton =
    target &&
    h(
      "button",
      { title: "Enlarge the target", "data-key": "target", onclick: () => enlarge(target) },
      thumbnail(target, `Target: ${target.id}`),
    );
  const caveat =
    resultsDisagreeWithVerdict(pair) &&
    h(
      "p",
      {},
      "That is by the composer alone. The results here also heed your earlier turns, marks or folder.",
    );
  const text = h("div", {}, twoVerdicts(pair) ?? h("strong", {}, verdict(pair)), caveat);
  const banner = h("div.banner.reveal", { id: "verdict" }, targetButton, text);
  banner.classList.toggle("warm", pair.place !== 1);
  return banner;
}

function noteList(notes) {
  const rows = Object.entries(notes).map(([name, text]) =>
    h("div", {}, h("dt", {}, name), h("dd", {}, text ?? "—")),
  );
  return rows.length > 0 && h("dl.notes", {}, rows);
}

// The button that reveals the asked pair's target, and then how the composer did.
export function revealPanel() {
  const pair = askedPair();
  if (!pair || address.writing) return null;
  if (!pair.target) return h("p.fine", {}, "This split's targets are not published.");
  if (revealedTarget()) return [verdictBanner(pair), noteList(pair.notes)];
  return h(
    "div.reveal",
    {},
    button("Reveal the target", () => navigate({ reveal: pair.id })),
  );
}

function sentenceChip(pair) {
  const attributes = { "data-key": `offer ${pair.id}`, onclick: () => askPair(pair.id) };
  return h(
    pair.asked ? "button.chip" : "button.chip.plain.offer",
    attributes,
    pair.sentence || "(blank)",
  );
}

let wasPinned = false;

// The dataset's sentences for the current reference. The search has suggestions of its own unless
// pictures are pinned, so until then these stay folded.
export function renderDatasetSentences() {
  const { offers } = state.view;
  const title = state.collection.sample ? "Generated for this picture" : "Written for this picture";
  $("offers").hidden = offers.length === 0 || Boolean(address.writing);
  fill($("offer-count"), `${title} (${offers.length})`);
  fill($("offer-list"), offers.map(sentenceChip));
  if (hasPins() !== wasPinned) $("offers").open = hasPins(); // Otherwise the person's choice stands.
  wasPinned = hasPins();
}

// `loop` lists the ids of the loop's pictures in order.
function isOnLoop(pair, loop) {
  const place = loop.indexOf(pair.reference);
  return place >= 0 && loop[(place + 1) % loop.length] === pair.target;
}

// The pair that starts from the asked pair's target, or else from the current reference.
// Pairs that do not close into a loop are gone through in their own order.
function nextPair(pairs, isLoop) {
  const current = pairs.find(({ id }) => id === askedPair()?.id);
  if (current && !isLoop) return pairs[pairs.indexOf(current) + 1] ?? pairs[0];
  const nextReference = current?.target ?? state.view.reference?.id;
  return pairs.find(({ reference }) => reference === nextReference) ?? pairs[0];
}

export function nextPairButton() {
  const { subset } = state.view;
  if (!subset?.edges.length) return null;
  const loopPairs = subset.edges.filter((pair) => isOnLoop(pair, subset.loop));
  const isLoop = loopPairs.length > 0;
  const next = nextPair(isLoop ? loopPairs : subset.edges, isLoop);
  const attributes = {
    title: isLoop && LOOP_HELP,
    "data-key": "loop",
    "data-repeats": true,
    onclick: () => askPair(next.id),
  };
  return h("button.button.small", attributes, isLoop ? "Step round the loop" : "Next pair");
}

// Explains the button, until one of the subset's sentences has been asked.
export function loopHelp() {
  const hasLoop = state.view.subset?.loop.length > 0;
  return hasLoop && !askedPair() && h("p.fine", { id: "loop-help" }, LOOP_HELP);
}

// The pinned pictures in a circle, in the loop's order, with an arrow for each pair.
function subsetGraph({ edges, loop }) {
  const { pins, reference } = state.view;
  const order = [...new Set([...loop, ...pins.map(({ id }) => id)])];

  function centreOf(id) {
    const angle = (2 * Math.PI * order.indexOf(id)) / order.length;
    return { x: GRAPH_RADIUS * Math.sin(angle), y: -GRAPH_RADIUS * Math.cos(angle) };
  }

  function arrow(pair) {
    const from = centreOf(pair.reference);
    const to = centreOf(pair.target);
    const across = to.x - from.x;
    const down = to.y - from.y;
    // The fraction of the line that is cut from each end, so that it stays clear of the pictures.
    const cut = (NODE_SIZE / 2 + ARROW_GAP) / Math.max(Math.abs(across), Math.abs(down));
    const ends = {
      x1: from.x + cut * across,
      y1: from.y + cut * down,
      x2: to.x - cut * across,
      y2: to.y - cut * down,
    };
    const line = svg(
      "line",
      { ...ends, "marker-end": "url(#tip)" },
      svg("title", {}, pair.sentence),
    );
    if (pair.id === askedPair()?.id) line.classList.add("now");
    else if (isOnLoop(pair, loop)) line.classList.add("loop");
    return line;
  }

  function node(picture) {
    const { x, y } = centreOf(picture.id);
    const square = {
      x: x - NODE_SIZE / 2,
      y: y - NODE_SIZE / 2,
      width: NODE_SIZE,
      height: NODE_SIZE,
    };
    const outline = picture.id === reference?.id && svg("rect", square);
    const image = svg("image", {
      ...square,
      href: thumbnailAddress(picture),
      preserveAspectRatio: "xMidYMid slice",
    });
    return [outline, image];
  }

  const arrowTip = svg(
    "marker",
    {
      id: "tip",
      viewBox: "0 0 10 10",
      refX: 7,
      refY: 5,
      markerWidth: 11,
      markerHeight: 11,
      markerUnits: "userSpaceOnUse",
      orient: "auto",
    },
    svg("path", { d: "M0 0 10 5 0 10z" }),
  );
  const label = `${edges.length} pairs among ${pins.length} pictures`;
  const attributes = {
    class: "graph",
    viewBox: "-155 -155 310 310",
    role: "img",
    "aria-label": label,
  };
  return svg("svg", attributes, arrowTip, edges.map(arrow), pins.map(node));
}

export function graphPanel() {
  const { subset } = state.view;
  if (subset?.withheld)
    return h(
      "p.card.soft",
      {},
      "An open study asks about this subset, so its pairs are hidden until it closes.",
    );
  if (!subset?.edges.length) return null;
  return h(
    "section.card.column",
    {},
    h("h2", {}, "This subset's pairs"),
    subsetGraph(subset),
    h("p.fine", {}, subset.loop.length > 0 ? LOOP_HELP : "These pairs do not close into a loop."),
  );
}
