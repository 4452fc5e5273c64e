// "Why this picture?": what lifted or sank one picture, and the same for several side by side.
//
// A gain is drawn only as a bar. Numbers, ticks and crosses would claim more than the model knows.

import { fill, h } from "../../common/dom.js";
import { askForReasons } from "../model/reasons.js";
import { state } from "../model/state.js";
import { markPicture } from "./boxes.js";
import { Attention, canMark } from "./marks.js";
import { colourClass } from "./small-parts.js";
import { thumbnail } from "./tiles.js";

const SMALLEST_FULL_BAR = 1; // In log-odds. Where all gains are slight, all bars stay short.
const NEGLIGIBLE_SHARE = 0.06; // Of a full bar.
const MOST_SIDE_BY_SIDE = 6;

function fullBarFor(gains) {
  return Math.max(SMALLEST_FULL_BAR, ...gains.map(Math.abs));
}

function isNegligible(gain, fullBar) {
  return Math.abs(gain) < NEGLIGIBLE_SHARE * fullBar;
}

function bar(gain, fullBar) {
  const element = h(gain < 0 ? "span.gain.sank" : "span.gain.lifted");
  element.style.setProperty("--size", Math.abs(gain) / fullBar);
  return element;
}

function chipOf(reason) {
  return state.view.chips.find(({ key }) => key === reason.chip);
}

function wordsOrChip(words, chip) {
  if (!chip) return h("span", {}, words);
  const lead = chip.lead && h("b", {}, chip.lead);
  return h(`span.chip.${colourClass(chip)}`, {}, h("span", {}, lead, chip.text));
}

// Fills the element at once if the reply is here, and otherwise hides or fills it when that comes.
function fillWithReasons(element, ids, draw) {
  const { view } = state;
  const reply = askForReasons(ids);

  function show(reasonsById) {
    element.ariaBusy = "false";
    if (state.view !== view) return;
    const isComplete = ids.every((id) => Object.hasOwn(reasonsById, id));
    fill(element, isComplete && draw(reasonsById));
    element.hidden = !element.hasChildNodes();
  }

  element.ariaBusy = "true";
  if (reply.value) show(reply.value);
  else reply.arrival.then(show);
  return element;
}

// One picture

function reasonRow(reason, fullBar) {
  const content = [wordsOrChip(reason.text, chipOf(reason)), bar(reason.gain, fullBar)];
  if (!reason.box) return h("li", {}, h("span.reason", {}, content));
  const attributes = { title: "Mark the part that fits best", "aria-pressed": "false" };
  return h("li", { "data-marks": reason.text }, h("button.reason", attributes, content));
}

function reasonGroup(title, reasons, fullBar) {
  if (reasons.length === 0) return null;
  const rows = reasons.map((reason) => reasonRow(reason, fullBar));
  return h("div", {}, h("p.fine", {}, title), h("ul", { "aria-label": title }, rows));
}

function reasonLists(reasons) {
  const fullBar = fullBarFor(reasons.map(({ gain }) => gain));
  const notable = reasons.filter(({ gain }) => !isNegligible(gain, fullBar));
  if (notable.length === 0) return null;
  const lifted = notable.filter(({ gain }) => gain > 0);
  const sank = notable.filter(({ gain }) => gain < 0).reverse();
  return [
    h("h3", {}, "Why this picture?"),
    reasonGroup("What lifted it", lifted, fullBar),
    reasonGroup("What sank it", sank, fullBar),
  ];
}

// For the enlarged view. A reason marks its box on `image`.
export function reasonsPanel({ id }, image) {
  const panel = h("section.reasons", { "aria-label": "Why this picture?" });
  let reasons = [];
  const attention = new Attention(panel, () => {
    markPicture(image, reasons.find(({ text }) => text === attention.key)?.box);
  });
  return fillWithReasons(panel, [id], (reasonsById) => {
    reasons = reasonsById[id];
    return reasonLists(reasons);
  });
}

// Several pictures

// One {topic, chip, leads} for each reason. A lead is a picture's gain, less the mean of them all:
// what lifts every picture alike cannot tell them apart.
function rowsOf(reasonsOfEach) {
  const byTopic = new Map(reasonsOfEach.flat().map((reason) => [reason.topic, reason]));
  return [...byTopic].map(([topic, reason]) => {
    const gainIn = (reasons) => reasons.find((each) => each.topic === topic)?.gain ?? 0;
    const gains = reasonsOfEach.map(gainIn);
    const mean = gains.reduce((sum, gain) => sum + gain) / gains.length;
    return { topic, chip: chipOf(reason), leads: gains.map((gain) => gain - mean) };
  });
}

function leadCell(lead, fullBar) {
  let words = lead > 0 ? "more than the others" : "less than the others";
  if (isNegligible(lead, fullBar)) words = "about the same";
  return h("td", { "aria-label": words }, bar(lead, fullBar));
}

function tableRows({ topic, chip, leads }, fullBar) {
  const heading = h("th", { colspan: leads.length, scope: "rowgroup" }, wordsOrChip(topic, chip));
  const cells = leads.map((lead) => leadCell(lead, fullBar));
  const attributes = { "data-marks": chip && canMark(chip) && chip.key };
  return h("tbody", attributes, h("tr", {}, heading), h("tr", {}, cells));
}

const marginOfFirst = ({ leads }) => leads[0] - leads[1];

function summary(decisive, fullBar) {
  if (isNegligible(marginOfFirst(decisive), fullBar)) return "#1 and #2 are nearly level.";
  return ["#1 beats #2 mostly on: ", wordsOrChip(decisive.topic, decisive.chip)];
}

function reasonTable(pictures, reasonsOfEach, title) {
  const allRows = rowsOf(reasonsOfEach);
  const fullBar = fullBarFor(allRows.flatMap(({ leads }) => leads));
  const rows = allRows.filter(({ leads }) => !leads.every((lead) => isNegligible(lead, fullBar)));
  if (rows.length === 0) return null;
  rows.sort((one, other) => marginOfFirst(other) - marginOfFirst(one));
  const heads = pictures.map((picture, place) =>
    h("th", { scope: "col" }, thumbnail(picture, ""), `#${place + 1}`),
  );
  const bodies = rows.map((row) => tableRows(row, fullBar));
  return [
    h("h3", {}, title),
    h("p.decisive", {}, summary(rows[0], fullBar)),
    h("table", {}, h("thead", {}, h("tr", {}, heads)), bodies),
    h("p.fine", {}, "A bar above its line lifted that picture over the others. One below sank it."),
  ];
}

// For Compare. `ranked` are the pinned pictures, the best first.
// `composerName` is empty unless two composers rank them.
export function reasonsSideBySide(ranked, composerName) {
  const pictures = ranked.slice(0, MOST_SIDE_BY_SIDE);
  if (pictures.length < 2) return null;
  const ids = pictures.map(({ id }) => id);
  const title = composerName ? `Why this order, for ${composerName}?` : "Why this order?";
  const draw = (reasonsById) => {
    const reasonsOfEach = ids.map((id) => reasonsById[id]);
    return reasonTable(pictures, reasonsOfEach, title);
  };
  return fillWithReasons(h("section.side-by-side", { id: "why" }), ids, draw);
}
