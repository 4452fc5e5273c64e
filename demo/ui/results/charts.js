// A report's headline figures and its bar charts.

import { counted, h, svg } from "../common/dom.js";

export const fixed = (value, digits = 1) => (value == null ? "n/a" : value.toFixed(digits));
export const percent = (value) => (value == null ? "n/a" : `${fixed(value)}%`);
const range = (interval) => (interval ? `95%: ${fixed(interval[0])} to ${fixed(interval[1])}` : "too few subsets for an interval");

const figure = (title, value, note) => h("div.card.column.figure", {}, h("h3", {}, title), h("b", {}, value), h("span.fine", {}, note));

function chart(title, rows, most, format, ...after) {
  const at = (value) => `${(100 * value) / (most || 1)}%`;
  return h("section.card.column", {}, h("h2", {}, title),
    h("div.bars", {}, rows.map(([label, value, interval]) => [
      h("span", {}, label),
      svg("svg", { "aria-hidden": "true" }, svg("rect", { width: at(value ?? 0), height: "100%" }),
        interval && svg("line", { x1: at(interval[0]), x2: at(interval[1]), y1: "50%", y2: "50%" })),
      h("span.soft", {}, format(value)),
    ])), after);
}

export function figures(report) {
  const { judgments, pairs, judges, surplus } = report;
  return h("div.figures", {},
    figure("Human RecallSubset@1", percent(report.recall_subset_at_1), range(report.interval)),
    figure("Majority vote", percent(report.majority_accuracy), "a tie counts as a miss"),
    figure("Agreement", fixed(report.alpha, 2), "Krippendorff's alpha"),
    figure("Judgments", judgments.toLocaleString("en"), `of ${(pairs * judges).toLocaleString("en")}, and ${surplus} surplus`));
}

export function scoreChart(report, ...after) {
  return chart("RecallSubset@1", [
    ["People", report.recall_subset_at_1, report.interval],
    ["After exclusions", report.recall_subset_at_1_after_exclusions, report.interval_after_exclusions],
    ...Object.entries(report.composers),
    ["Chance", 20],
  ], 100, percent, after);
}

export function countCharts({ coverage, positions, position_p, pairs: allPairs }) {
  const bias = position_p == null ? "Too few judgments to test for a bias." : `Chi-squared test of no bias: p ${position_p < 0.001 ? "< 0.001" : `= ${fixed(position_p, 3)}`}`;
  return [
    chart("Pairs, by judgments so far",
      coverage.map((pairs, depth) => [counted(depth, "judgment"), pairs]).filter(([, pairs]) => pairs || coverage.length < 7), allPairs, String),
    chart("Choices, by position", positions.map((times, place) => [`Picture ${place + 1}`, times]), Math.max(...positions), String, h("p.fine", {}, bias)),
  ];
}
