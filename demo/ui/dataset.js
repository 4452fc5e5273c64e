// An annotated dataset: its written sentences, their targets, and a subset's pairs as a graph.

import { button, h, svg } from "./dom.js";
import { actAndShow, state } from "./state.js";

const RADIUS = 118;
const HALF = 30;

const follow = (number) => actAndShow({ do: "follow", number });

export const askedPair = () => state.view?.offers.find((pair) => pair.sentence === state.view.sentence);

function verdict(pair) {
  const { results, pins } = state.view;
  const place = results.findIndex((each) => [each, ...(each.stack ?? [])].some(({ id }) => id === pair.target));
  if (place === 0) return "Found: the composer put the target first.";
  if (place > 0) return `Missed: the target is number ${place + 1}${pins.length ? " of the pinned" : ""}.`;
  return `Missed: the target, ${pair.target}, is not among these ${results.length}.`;
}

function reveal(pair) {
  if (!pair.target) return h("p.fine", {}, "This split's targets are not published.");
  if (state.revealed !== pair.id) {
    return h("div", {}, button("Reveal the target", () => {
      state.revealed = pair.id;
      state.render();
    }));
  }
  const found = state.view.results[0]?.id === pair.target;
  return h(found ? "div.banner.column" : "div.banner.warm.column", {}, h("strong", {}, verdict(pair)),
    Object.keys(pair.notes).length > 0 && h("dl.notes", {},
      Object.entries(pair.notes).map(([name, text]) => [h("dt", {}, name), h("dd", {}, text ?? "—")])));
}

export function offerHints() {
  const { offers } = state.view;
  const asked = askedPair();
  return offers.length > 0 && [
    h("div.row", {}, h("span.fine", {}, state.info.sample ? "Generated for this picture" : "Written for this picture"),
      offers.slice(0, 4).map((pair) =>
        h(pair === asked ? "button.chip" : "button.chip.plain.offer", { onclick: () => follow(pair.id) }, pair.sentence || "(blank)"))),
    asked && reveal(asked),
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

export function graphPanel() {
  const { subset, reference } = state.view;
  if (subset?.withheld) return h("p.card.soft", {}, "An open study asks about this subset, so its pairs are hidden until it closes.");
  if (!subset?.edges.length) return null;
  const ring = subset.edges.filter((edge) => onLoop(edge, subset.loop));
  const here = ring.find((edge) => edge.id === askedPair()?.id)?.target ?? reference?.id;
  const next = ring.find((edge) => edge.reference === here) ?? ring[0];
  return h("section.card.column", {}, h("h2", {}, "This subset's pairs"), graph(subset),
    next
      ? h("button.button.centre", { "data-key": "loop", onclick: () => follow(next.id) }, "Step round the loop")
      : h("p.fine", {}, "These pairs do not close into a loop."));
}
