// The sections that hold figures. Each function that ends in "Section" returns one, or null if the
// evaluation has nothing for it.

const INTEGRAL = "best-rank integral";
const SIGNIFICANCE_LEVEL = 0.05;
// The figures that `cirplant evaluate` tests in the terminal, so that the two give one verdict.
const TESTED_FIGURES = [...new Set(["recall@1", ...summary.headline])];

const figuresOf = (table) => Object.keys(table.rows[composers[0]]);
const figureChoice = (figure) => ({ value: figure, text: figureTitle(figure) });

// Estimates

function formatValue(value, { figure, signed }) {
  const digits = Math.abs(value).toFixed(figure === INTEGRAL ? 2 : 1);
  if (Number(digits) === 0) return digits;
  if (value < 0) return `−${digits}`;
  return signed ? `+${digits}` : digits;
}

// A value with its interval below it. `style` may give the `figure`, and ask for it `signed`.
function estimateText(estimate, style = {}) {
  if (!estimate) return h("span.soft", null, "–");
  const value = h("b", null, formatValue(estimate.value, style));
  const interval = estimate.interval?.map((end) => formatValue(end, style)).join(" to ");
  return h("span.estimate", null, value, interval && h("small", null, interval));
}

function estimateWithBar(estimate, colour) {
  return h("div.barred", null, estimateText(estimate), estimate && intervalBar(estimate, colour));
}

// A row of a grid: every composer's figure on the pairs of one table.
function groupRow(title, table, figure) {
  const heading = h("span", null, title, h("small", null, counted(table.pairs, "pair")));
  const cells = composers.map((name) => estimateWithBar(table.rows[name][figure], colourOf(name)));
  return [heading, ...cells];
}

// Paired tests. A test is {a, b, figure, gap}, where the gap is a's figure less b's.

const isClear = (gap) => gap.p !== null && gap.p < SIGNIFICANCE_LEVEL;

function formatP(p) {
  if (p === null) return "too few subsets to test";
  return p < 0.001 ? "p < 0.001" : `p = ${p.toFixed(3)}`;
}

function verdictChip({ a, b, figure, gap }) {
  if (!isClear(gap)) return h("span.chip", null, "No clear difference");
  const aIsHigher = gap.value > 0;
  const aIsBetter = figure === INTEGRAL ? !aIsHigher : aIsHigher;
  return h("span.chip.good", null, `${aIsBetter ? a : b} is better`);
}

// How far the bars' scale goes on each side of zero. All percentages share one.
function scaleLimit(tests, figure) {
  const sameUnit = tests.filter((test) => (test.figure === INTEGRAL) === (figure === INTEGRAL));
  const ends = sameUnit.flatMap(({ gap }) => gap.interval ?? [gap.value]);
  return 1.1 * Math.max(0.01, ...ends.map(Math.abs));
}

function testRow(test, limit) {
  const { a, b, figure, gap } = test;
  const colour = isClear(gap) ? "var(--accent)" : "var(--soft)";
  const bar = intervalBar(gap, colour, -limit, limit);
  return h(
    "li.test",
    null,
    h("span", null, `${a} − ${b}`, h("small", null, figureTitle(figure))),
    h("div.barred", null, estimateText(gap, { figure, signed: true }), bar),
    h("span", null, verdictChip(test), h("small", null, formatP(gap.p))),
  );
}

// The tests of these figures, with the clear ones first.
function testList(comparisons, figures) {
  const tests = [];
  for (const { a, b, figures: gaps } of comparisons) {
    for (const figure of figures) {
      if (gaps[figure]) tests.push({ a, b, figure, gap: gaps[figure] });
    }
  }
  tests.sort((one, other) => isClear(other.gap) - isClear(one.gap));
  const rows = tests.map((test) => testRow(test, scaleLimit(tests, test.figure)));
  return h("ul.tests", null, rows);
}

// Sections

function isMainFigure(figure) {
  if (figure.startsWith("map@")) return summary.headline[0].startsWith("map");
  return figure.startsWith("recall@") || figure === "recall_subset@1";
}

function chanceText(figure) {
  const percent = summary.chance[figure];
  return h("span.soft", null, percent?.toFixed(percent < 1 ? 2 : 1) ?? "–");
}

// A row for each composer, for the people and for chance.
function mainScoresGrid(figures) {
  const { overall, people } = summary;
  const cellsOf = (estimates) => figures.map((figure) => estimateText(estimates[figure]));
  const rows = composers.map((name) => [composerName(name), ...cellsOf(overall.rows[name])]);
  if (people) {
    const note = h("small", null, `on ${counted(people.pairs, "judged pair")}`);
    const heading = h("span", null, nameWithSwatch("people", NEUTRAL_COLOUR), note);
    rows.push([heading, ...cellsOf(people.rows.people)]);
  }
  rows.push([h("span.soft", null, "chance"), ...figures.map(chanceText)]);
  return grid(["", ...figures.map(figureTitle)], rows);
}

// A row for each figure, since there may be many.
function otherScoresGrid(figures) {
  const rows = figures.map((figure) => {
    const cells = composers.map((name) => estimateText(summary.overall.rows[name][figure]));
    return [figureTitle(figure), ...cells, chanceText(figure)];
  });
  return grid(["", ...composers.map(composerName), "chance"], rows);
}

function scoresSection() {
  const { overall } = summary;
  const mainFigures = figuresOf(overall).filter(isMainFigure);
  const otherFigures = figuresOf(overall).filter((figure) => !isMainFigure(figure));
  const lead =
    overall.clusters > 1
      ? `In percent, with 95% intervals from resampling ${formatCount(overall.clusters)} whole subsets.`
      : "In percent. One subset is too few for an interval.";
  return section(
    { id: "scores", title: "Scores", lead },
    mainScoresGrid(mainFigures),
    h("details", null, h("summary", null, "The other figures"), otherScoresGrid(otherFigures)),
  );
}

function testsBetweenComposers() {
  const holder = h("div");
  function show(figure) {
    const figures = figure ? [figure] : TESTED_FIGURES;
    fill(holder, testList(summary.overall.comparisons, figures));
  }
  show("");
  const usual = { value: "", text: TESTED_FIGURES.map(figureTitle).join(", ") };
  const choices = [usual, ...figuresOf(summary.overall).map(figureChoice)];
  return [menu("Compare by", choices, show), holder];
}

function testsSection() {
  const { overall, people } = summary;
  const parts = [];
  if (overall.comparisons.length) parts.push(testsBetweenComposers());
  const withPeople = people?.comparisons.filter((comparison) => comparison.a === "people") ?? [];
  if (withPeople.length) {
    parts.push(h("h3", null, `On the ${counted(people.pairs, "pair")} that people judged`));
    parts.push(testList(withPeople, ["recall_subset@1"]));
  }
  if (!parts.length) return null;
  const lead =
    "Paired tests on the same pairs, by whole subsets. " +
    "Between equals, about one test in twenty still finds a difference.";
  return section({ id: "tests", title: "Is it better?", lead }, parts);
}

function recallChart(title, scope, depth) {
  const lines = composers.map((name, index) => ({
    colour: colourOf(name),
    values: data.curves[index][scope].slice(0, depth),
  }));
  return lines[0].values.length ? lineChart(title, "K", lines) : null;
}

function curvesSection() {
  const lead = "The share of pairs whose target is among the first K.";
  const charts = [
    recallChart("In the gallery", "gallery", summary.gallery - 1),
    recallChart("In the subset", "subset", 5),
  ];
  return section(
    { id: "curves", title: "Recall curves", lead },
    h("div.row.legend", null, composers.map(composerName)),
    h("div.charts", null, charts),
  );
}

function breakdownGrid(label, figure) {
  const tables = Object.entries(summary.breakdown[label]);
  const rows = tables.map(([value, table]) => groupRow(value, table, figure));
  return grid([h("h3", null, label), ...composers.map(composerName)], rows);
}

function breakdownSection() {
  const holder = h("div.column");
  function show(figure) {
    const labels = Object.keys(summary.breakdown);
    fill(holder, labels.map((label) => breakdownGrid(label, figure)));
  }
  const firstFigure = summary.headline[0];
  show(firstFigure);
  // The average, the soft figures and each category's are not broken down.
  const figures = figuresOf(summary.overall).filter((figure) => /^\w+@/.test(figure));
  const lead =
    "By the pairs' own labels, and by what cirplant reads in the sentence, which may be several things.";
  return section(
    { id: "breakdown", title: "By kind of pair", lead },
    menu("Figure", figures.map(figureChoice), show, firstFigure),
    holder,
  );
}

function needsBothSection() {
  const byFigure = summary.needs_both;
  const figures = Object.keys(byFigure);
  const inputs = Object.keys(byFigure[figures[0]].solved_by);
  const solvedRows = inputs.map((input) => {
    const shares = figures.map((figure) => byFigure[figure].solved_by[input]);
    return [input, ...shares.map((share) => estimateWithBar(share, NEUTRAL_COLOUR))];
  });
  const restRows = figures.map((figure) => groupRow(figureTitle(figure), byFigure[figure].rest, figure));
  let lead = "The share of pairs that one input solves by itself, and the scores on the pairs that are left.";
  if (inputs.length === 1) {
    lead += " The words alone were not tried: these features come without a text encoder.";
  }
  return section(
    { id: "inputs", title: "Does it need both inputs?", lead },
    grid([h("h3", null, "Solved by"), ...figures.map(figureTitle)], solvedRows),
    grid([h("h3", null, "On the rest"), ...composers.map(composerName)], restRows),
  );
}

function dialoguesSection() {
  if (!data.dialogues) return null;
  const { turns, page, table } = data.dialogues;
  const runs = composers.flatMap((name) => [
    { composer: name, hasMemory: true, estimates: table.rows[name] },
    { composer: name, hasMemory: false, estimates: table.rows[`${name}, memory off`] },
  ]);

  function chart(title, figurePrefix) {
    const lines = runs.map((run) => ({
      colour: colourOf(run.composer),
      dashed: !run.hasMemory,
      values: oneTo(turns).map((turn) => run.estimates[`${figurePrefix} ${turn}`].value),
    }));
    return lineChart(title, "turn", lines);
  }

  const charts = [
    chart("Goal found so far", "found by turn"),
    chart("Goal shown on that turn", "shown on turn"),
    chart("Step shown on that turn", "step on turn"),
  ];
  const runHeadings = runs.map((run) => [
    composerName(run.composer),
    h("small", null, run.hasMemory ? "memory on" : "memory off"),
  ]);
  const rows = figuresOf(table).map((figure) => {
    const cells = runs.map((run) => estimateText(run.estimates[figure], { figure }));
    return [capitalised(figure), ...cells];
  });
  const lead =
    `${counted(table.pairs, "simulated dialogue")} along chains of ${counted(turns, "pair")}, ` +
    `with ${page} results a turn. The goal is the chain's last target, and a step is that turn's own. ` +
    "Dashed lines have memory off. A lower integral is better.";
  return section(
    { id: "dialogues", title: "Dialogues", lead },
    h("div.charts", null, charts),
    grid(["", ...runHeadings], rows),
    testList(table.comparisons, [`found by turn ${turns}`, `step on turn ${turns}`, INTEGRAL]),
  );
}
