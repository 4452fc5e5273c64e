// An annotated dataset: its written sentences, their targets, and a subset's pairs as a graph.

import { at } from "./address.js";
import { act } from "./dialogue.js";
import { button, h, svg } from "../common/dom.js";
import { go, state } from "./state.js";
import { showLarge, thumbnail } from "./tiles.js";

const RADIUS = 118;
const HALF = 30;

const follow = (number) => act({ do: "follow", number }, { writing: "" });

export const revealedTarget = () => !at.writing && String(askedPair()?.id) === at.reveal && askedPair().target;

export const askedPair = () => state.view?.offers.find((pair) => pair.asked);

// The server ranks the pair as evaluation does, so "Not this" and memory cannot flatter it.
function verdict({ place, target, target_picture }) {
  const { pins, whole_depth } = state.view;
  if (!target_picture) return `The target, ${target}, cannot be ranked: it is not in the collection, or the search failed.`;
  if (place === 1) return "Found: the composer put the target first.";
  if (!place) return `Missed: the target is below number ${whole_depth.toLocaleString("en")}.`;
  return `Missed: the target is number ${place.toLocaleString("en")}${pins.length ? " of the pinned" : ""}.`;
}

function differs({ place, target }) {
  const { results } = state.view;
  const here = results.findIndex(({ id }) => id === target) + 1;
  return here ? here !== place : place && place <= results.length;
}

export function revealPanel() {
  const pair = askedPair();
  if (!pair || at.writing) return null;
  if (!pair.target) return h("p.fine", {}, "This split's targets are not published.");
  if (!revealedTarget()) return h("div.reveal", {}, button("Reveal the target", () => go({ reveal: pair.id })));
  const target = pair.target_picture;
  return [
    h(pair.place === 1 ? "div.banner.reveal" : "div.banner.warm.reveal", { id: "verdict" },
      target && h("button", { title: "Enlarge the target", "data-key": "target", onclick: () => showLarge(target) }, thumbnail(target, `Target: ${target.id}`)),
      h("div", {}, h("strong", {}, verdict(pair)), differs(pair) && h("p", {}, "That is by the composer alone. The results here also heed your earlier turns, marks or folder."))),
    Object.keys(pair.notes).length > 0 && h("dl.notes", {},
      Object.entries(pair.notes).map(([name, text]) => h("div", {}, h("dt", {}, name), h("dd", {}, text ?? "—")))),
  ];
}

export function offerList() {
  const { offers } = state.view;
  return offers.length > 0 && !at.writing && [
    h("h3", {}, state.info.sample ? "Generated for this picture" : "Written for this picture"),
    h("div.row", {}, offers.map((pair) =>
      h(pair.asked ? "button.chip" : "button.chip.plain.offer", { "data-key": `offer ${pair.id}`, onclick: () => follow(pair.id) }, pair.sentence || "(blank)"))),
  ];
}

function graph({ edges, loop }) {
  const { pins, reference } = state.view;
  const order = [...new Set([...loop, ...pins.map((each) => each.id)])];
  const centre = (id) => {
    const angle = (2 * Math.PI * order.indexOf(id)) / order.length;
    return [RADIUS * Math.sin(angle), -RADIUS * Math.cos(angle)];
  };
  const arrow = (edge) => {
    const [[ax, ay], [bx, by]] = [centre(edge.reference), centre(edge.target)];
    const clear = (HALF + 6) / Math.max(Math.abs(bx - ax), Math.abs(by - ay));
    const [dx, dy] = [(bx - ax) * clear, (by - ay) * clear];
    const kind = edge.id === askedPair()?.id ? "now" : onLoop(edge, loop) && "loop";
    return svg("line", { x1: ax + dx, y1: ay + dy, x2: bx - dx, y2: by - dy, class: kind, "marker-end": "url(#tip)" },
      svg("title", {}, edge.sentence));
  };
  const node = ({ id, thumbnail }) => {
    const [x, y] = centre(id);
    const box = { x: x - HALF, y: y - HALF, width: 2 * HALF, height: 2 * HALF };
    return [id === reference?.id && svg("rect", box), svg("image", { ...box, href: thumbnail, preserveAspectRatio: "xMidYMid slice" })];
  };
  const label = `${edges.length} pairs among ${pins.length} pictures`;
  return svg("svg", { class: "graph", viewBox: "-155 -155 310 310", role: "img", "aria-label": label },
    svg("marker", { id: "tip", viewBox: "0 0 10 10", refX: 7, refY: 5, markerWidth: 11, markerHeight: 11, markerUnits: "userSpaceOnUse", orient: "auto" },
      svg("path", { d: "M0 0 10 5 0 10z" })),
    edges.map(arrow), pins.map(node));
}

const onLoop = (edge, loop) =>
  loop.includes(edge.reference) && loop[(loop.indexOf(edge.reference) + 1) % loop.length] === edge.target;

// Pairs that do not close into a loop are gone through in their own order.
export function loopButton() {
  const { subset, reference } = state.view;
  if (!subset?.edges.length) return null;
  const [ring, asked] = [subset.edges.filter((edge) => onLoop(edge, subset.loop)), askedPair()?.id];
  const edges = ring.length ? ring : subset.edges;
  const now = edges.find(({ id }) => id === asked);
  const next = now && !ring.length ? edges[edges.indexOf(now) + 1] : edges.find((edge) => edge.reference === (now?.target ?? reference?.id));
  return h("button.button.small", { "data-key": "loop", "data-repeats": true, onclick: () => follow((next ?? edges[0]).id) },
    ring.length ? "Step round the loop" : "Next pair");
}

export function graphPanel() {
  const { subset } = state.view;
  if (subset?.withheld) return h("p.card.soft", {}, "An open study asks about this subset, so its pairs are hidden until it closes.");
  return subset?.edges.length > 0 && h("section.card.column", {}, h("h2", {}, "This subset's pairs"), graph(subset),
    !subset.loop.length && h("p.fine", {}, "These pairs do not close into a loop."));
}
