// The researcher's page. The secret comes from after the link's #, which no server or proxy logs.

import { $, button, counted, fill, h, option, svg, toast } from "./dom.js";
import { ask, download, query, send } from "./net.js";

const asked = { study: new URLSearchParams(location.search).get("study"), composer: "", max_failed_checks: 0, min_seconds: 1 };
let secret = decodeURIComponent(location.hash.slice(1));

const options = () => ({ headers: { "x-secret": encodeURIComponent(secret) } });
const complain = (error) => toast(error.message);
const fixed = (value, digits = 1) => (value == null ? "n/a" : value.toFixed(digits));
const percent = (value) => (value == null ? "n/a" : `${fixed(value)}%`);
const range = (interval) => (interval ? `95%: ${fixed(interval[0])} to ${fixed(interval[1])}` : "too few subsets for an interval");

async function load() {
  try {
    render(await ask(`api/results${query(asked)}`, options()));
  } catch (error) {
    if (error.status === 403 || !$("page").hasChildNodes()) lock(secret && error.message);
    else complain(error);
  }
}

function lock(problem) {
  const field = h("input.field", { type: "password", required: true, "aria-label": "The researcher's secret" });
  const onsubmit = (event) => {
    event.preventDefault();
    secret = field.value.trim();
    load();
  };
  fill($("page"), h("form.card.column.lock", { onsubmit }, h("h2", {}, "Results are for the researcher"),
    h("p.soft", {}, "Open the researcher's link that cirplant printed when it started, or enter the secret."),
    problem && h("p.banner.bad", {}, problem), field, h("button.button.primary", {}, "Open")));
}

const setting = (name) => ({ target }) => {
  asked[name] = target.value;
  load();
};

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

function charts(report) {
  const { coverage, positions, position_p, offered_composers } = report;
  const scores = [
    ["People", report.recall_subset_at_1, report.interval],
    ["After exclusions", report.recall_subset_at_1_after_exclusions, report.interval_after_exclusions],
    ...Object.entries(report.composers),
    ["Chance", 20],
  ];
  const bias = position_p == null ? "Too few judgments to test for a bias." : `Chi-squared test of no bias: p ${position_p < 0.001 ? "< 0.001" : `= ${fixed(position_p, 3)}`}`;
  return h("div.charts", {},
    chart("RecallSubset@1", scores, 100, percent,
      h("select", { "aria-label": "A composer to set beside the people", onchange: setting("composer") },
        option("", "Set a composer beside them…", asked.composer),
        offered_composers.map((title, number) => option(String(number), title, asked.composer)))),
    chart("Pairs, by judgments so far",
      coverage.map((pairs, depth) => [counted(depth, "judgment"), pairs]).filter(([, pairs]) => pairs || coverage.length < 7), report.pairs, String),
    chart("Choices, by position", positions.map((times, place) => [`Picture ${place + 1}`, times]), Math.max(...positions), String, h("p.fine", {}, bias)));
}

async function withdraw(participant) {
  if (!confirm(`Delete all of ${participant}'s data? This cannot be undone.`)) return;
  const { warning } = await ask(`api/results/withdraw${query({ study: asked.study })}`, { ...options(), json: { participant } });
  toast(warning ?? "Deleted.");
  await load();
}

function people({ participants, exclusion_rules }) {
  const rule = (name, label, step) =>
    h("label.row.fine", {}, label, h("input.field.number", { type: "number", min: 0, step, value: asked[name], onchange: setting(name) }));
  const row = (each) => h(each.excluded ? "tr.excluded" : "tr", {},
    [each.id, String(each.judgments), percent(each.accuracy), fixed(each.median_seconds), `${each.failed_checks} of ${each.checks}`, each.excluded,
      button("Withdraw", () => withdraw(each.id).catch(complain))].map((cell) => h("td", {}, cell)));
  return h("section.card.column", {}, h("h2", {}, counted(participants.length, "participant")),
    h("p.fine", {}, exclusion_rules),
    h("div.row", {}, rule("max_failed_checks", "Failed checks allowed", 1), rule("min_seconds", "Least median seconds", 0.1)),
    participants.length > 0 && h("div.scroll", {}, h("table", {},
      h("tr", {}, ["Participant", "Judgments", "Accuracy", "Median seconds", "Failed checks", "Excluded", ""].map((title) => h("th", {}, title))),
      participants.map(row))));
}

// An <img> cannot send the secret, so the picture is fetched first.
function picture(id) {
  const image = h("img", { alt: id });
  send(`api/results/picture${query({ study: asked.study, id })}`, options())
    .then(async (response) => (image.src = URL.createObjectURL(await response.blob())), () => {});
  return image;
}

function debated(title, pairs) {
  const cell = (id, caption, target) => h(target ? "figure.target" : "figure", {}, picture(id), h("figcaption.fine", {}, caption));
  return pairs.length > 0 && h("section.card.column", {}, h("h2", {}, title), pairs.map(({ item, votes, flags }) => [
    h("p", {}, `“${item.sentence}” `, h("span.fine", {}, `pair ${item.id}${flags ? `, ${counted(flags, "flag")}` : ""}`)),
    h("div.pair", {}, cell(item.reference, "reference"),
      item.candidates.map((id) => cell(id, `${counted(votes[id] ?? 0, "vote")}${id === item.target ? " · target" : ""}`, id === item.target))),
  ]));
}

function render(report) {
  const { name, judgments, pairs, judges, surplus, copied } = report;
  const exporter = (label, format, suffix) =>
    button(label, () => download(`api/results/export${query({ study: name, format })}`, `${name}.${suffix}`, options()).catch(complain));
  fill($("page"),
    report.warning && h("p.banner.bad", {}, report.warning),
    h("div.row", {}, h("h1", {}, name), h("span.soft", {}, report.closed ? "closed" : "open"),
      h("span.row.push", {},
        report.studies.length > 1 && h("select", { "aria-label": "Study", onchange: setting("study") }, report.studies.map((each) => option(each, each, name))),
        button("Refresh", load), exporter("CSV", "csv", "csv"), exporter("JSON Lines", "jsonl", "jsonl"), exporter("Votes for the test server", "server", "json"))),
    copied && h("p.fine", {}, `Last copied to the store at ${new Date(1000 * copied).toLocaleTimeString()}.`),
    !judgments && h("p.banner", {}, "No judgments yet. Send people to ", h("a", { href: `judge${query({ study: name })}` }, "the judging page"), "."),
    judgments > 0 && report.recall_subset_at_1 == null && h("p.banner.warm", {}, "These pairs have no known targets, so accuracy is unavailable."),
    h("div.figures", {},
      figure("Human RecallSubset@1", percent(report.recall_subset_at_1), range(report.interval)),
      figure("Majority vote", percent(report.majority_accuracy), "a tie counts as a miss"),
      figure("Agreement", fixed(report.alpha, 2), "Krippendorff's alpha"),
      figure("Judgments", judgments.toLocaleString("en"), `of ${(pairs * judges).toLocaleString("en")}, and ${surplus} surplus`)),
    charts(report), people(report),
    debated("Most disputed pairs", report.disputed), debated("Most flagged pairs", report.flagged));
}

load();
