// A report's headline figures and its bar charts.

import { counted, h, svg } from "../common/dom.js";
import { withCommas } from "../common/numbers.js";

const CHANCE_PERCENT = 20;
const MOST_ROWS_WITH_GAPS = 6; // A longer chart leaves out its empty rows.

export function fixed(value, digits = 1) {
  return value == null ? "n/a" : value.toFixed(digits);
}

export function percent(value) {
  return value == null ? "n/a" : `${fixed(value)}%`;
}

function describeInterval(interval) {
  if (!interval) return "too few subsets for an interval";
  const [low, high] = interval;
  return `95%: ${fixed(low)} to ${fixed(high)}`;
}

function figureCard(title, value, note) {
  return h(
    "div.card.column.figure",
    {},
    h("h3", {}, title),
    h("b", {}, value),
    h("span.fine", {}, note),
  );
}

export function headlineFigures(report) {
  const { judgments, pairs, judges, surplus } = report;
  return h(
    "div.figures",
    {},
    figureCard(
      "Human RecallSubset@1",
      percent(report.recall_subset_at_1),
      describeInterval(report.interval),
    ),
    figureCard("Majority vote", percent(report.majority_accuracy), "a tie counts as a miss"),
    figureCard("Agreement", fixed(report.alpha, 2), "Krippendorff's alpha"),
    figureCard(
      "Judgments",
      withCommas(judgments),
      `of ${withCommas(pairs * judges)}, and ${surplus} surplus`,
    ),
  );
}

// Each row is {label, value}, and may have an `interval`. A bar of the value `full` fills the width.
function barChart({ title, rows, full, format = String, footer }) {
  const toWidth = (value) => `${(100 * value) / (full || 1)}%`;

  function cells({ label, value, interval }) {
    const bar = svg("rect", { width: toWidth(value ?? 0), height: "100%" });
    const whisker =
      interval &&
      svg("line", { x1: toWidth(interval[0]), x2: toWidth(interval[1]), y1: "50%", y2: "50%" });
    return [
      h("span", {}, label),
      svg("svg", { "aria-hidden": "true" }, bar, whisker),
      h("span.soft", {}, format(value)),
    ];
  }

  return h(
    "section.card.column",
    {},
    h("h2", {}, title),
    h("div.bars", {}, rows.map(cells)),
    footer,
  );
}

export function scoreChart(report, footer) {
  const composerRows = Object.entries(report.composers).map(([label, value]) => ({ label, value }));
  const rows = [
    { label: "People", value: report.recall_subset_at_1, interval: report.interval },
    {
      label: "After exclusions",
      value: report.recall_subset_at_1_after_exclusions,
      interval: report.interval_after_exclusions,
    },
    ...composerRows,
    { label: "Chance", value: CHANCE_PERCENT },
  ];
  return barChart({ title: "RecallSubset@1", rows, full: 100, format: percent, footer });
}

// `coverage[n]` is the number of pairs that have n judgments.
export function coverageChart({ coverage, pairs }) {
  let rows = coverage.map((value, judgments) => ({ label: counted(judgments, "judgment"), value }));
  if (rows.length > MOST_ROWS_WITH_GAPS) rows = rows.filter(({ value }) => value > 0);
  return barChart({ title: "Pairs, by judgments so far", rows, full: pairs });
}

function describeBiasTest(p) {
  if (p == null) return "Too few judgments to test for a bias.";
  const comparison = p < 0.001 ? "< 0.001" : `= ${fixed(p, 3)}`;
  return `Chi-squared test of no bias: p ${comparison}`;
}

export function positionChart({ positions, position_p }) {
  const rows = positions.map((value, place) => ({ label: `Picture ${place + 1}`, value }));
  const footer = h("p.fine", {}, describeBiasTest(position_p));
  return barChart({ title: "Choices, by position", rows, full: Math.max(...positions), footer });
}
