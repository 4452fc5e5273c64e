// The sections that hold figures: scores, tests, curves, breakdowns, shortcuts and dialogues.

const INTEGRAL = "best-rank integral";
const LEVEL = 0.05;
// The figures that `cirplant evaluate` tests in the terminal, so that the two give one verdict.
const TESTED = [...new Set(["recall@1", ...summary.headline])];
const isClear = (gap) => gap.p !== null && gap.p < LEVEL;

function written(value, figure, signed) {
  const digits = Math.abs(value).toFixed(figure === INTEGRAL ? 2 : 1);
  return (Number(digits) === 0 ? "" : value < 0 ? "−" : signed ? "+" : "") + digits;
}

function estimate(found, figure, signed) {
  if (!found) return h("span.soft", null, "–");
  const ends = found.interval?.map((end) => written(end, figure, signed)).join(" to ");
  return h("span.estimate", null, h("b", null, written(found.value, figure, signed)), ends && h("small", null, ends));
}

const barred = (found, place) => h("div.barred", null, estimate(found), found && whisker(found, colourOf(place)));

function tests(comparisons, figures) {
  const found = comparisons.flatMap(({ a, b, figures: gaps }) =>
    figures.filter((figure) => gaps[figure]).map((figure) => ({ a, b, figure, gap: gaps[figure] })),
  );
  const reach = (figure) =>
    1.1 * Math.max(0.01, ...found
      .filter((each) => (each.figure === INTEGRAL) === (figure === INTEGRAL))
      .flatMap(({ gap }) => (gap.interval ?? [gap.value]).map(Math.abs)));
  const row = ({ a, b, figure, gap }) => {
    const better = gap.value > 0 !== (figure === INTEGRAL) ? a : b;
    const p = gap.p === null ? "too few subsets to test" : gap.p < 0.001 ? "p < 0.001" : `p = ${gap.p.toFixed(3)}`;
    return h(
      "li.test",
      null,
      h("span", null, `${a} − ${b}`, h("small", null, figureName(figure))),
      h("div.barred", null, estimate(gap, figure, true), whisker(gap, isClear(gap) ? "var(--accent)" : "var(--soft)", -reach(figure), reach(figure))),
      h("span", null, h(isClear(gap) ? "span.chip.good" : "span.chip", null, isClear(gap) ? `${better} is better` : "No clear difference"), h("small", null, p)),
    );
  };
  return h("ul.tests", null, found.sort((one, other) => isClear(other.gap) - isClear(one.gap)).map(row));
}

function scoresSection() {
  const { overall, chance, people } = summary;
  const figures = Object.keys(overall.rows[composers[0]]);
  const isMain = (figure) => /^(recall@|recall_subset@1)/.test(figure) || (/^map@/.test(figure) && /^map/.test(summary.headline[0]));
  const byChance = (figure) => h("span.soft", null, chance[figure]?.toFixed(chance[figure] < 1 ? 2 : 1) ?? "–");
  const main = figures.filter(isMain);
  const rows = composers.map((name) => [named(name), ...main.map((figure) => estimate(overall.rows[name][figure]))]);
  if (people) {
    const who = h("span", null, named("people", -1), h("small", null, `on ${counted(people.pairs, "judged pair")}`));
    rows.push([who, ...main.map((figure) => estimate(people.rows.people[figure]))]);
  }
  rows.push([h("span.soft", null, "chance"), ...main.map(byChance)]);
  const others = figures.filter((figure) => !isMain(figure)).map((figure) => [
    figureName(figure), ...composers.map((name) => estimate(overall.rows[name][figure])), byChance(figure),
  ]);
  return section(
    "scores", "Scores",
    overall.clusters > 1
      ? `In percent, with 95% intervals from resampling ${number(overall.clusters)} whole subsets.`
      : "In percent. One subset is too few for an interval.",
    grid(["", ...main.map(figureName)], rows),
    h("details", null, h("summary", null, "The other figures"), grid(["", ...composers.map((name) => named(name)), "chance"], others)),
  );
}

function testsSection() {
  const { overall, people } = summary;
  const withPeople = people?.comparisons.filter((each) => each.a === "people") ?? [];
  if (!overall.comparisons.length && !withPeople.length) return null;
  const holder = h("div");
  const show = (figure) => holder.replaceChildren(tests(overall.comparisons, figure ? [figure] : TESTED));
  show("");
  const figures = Object.keys(overall.rows[composers[0]]).map((figure) => [figure, figureName(figure)]);
  return section(
    "tests", "Is it better?",
    "Paired tests on the same pairs, by whole subsets. Between equals, about one test in twenty still finds a difference.",
    overall.comparisons.length > 0 && [menu("Compare by", [["", TESTED.map(figureName).join(", ")], ...figures], show), holder],
    withPeople.length > 0 && [h("h3", null, `On the ${counted(people.pairs, "pair")} that people judged`), tests(withPeople, ["recall_subset@1"])],
  );
}

function curvesSection() {
  const chart = (title, scope, depth) => {
    const lines = data.curves.map((own, place) => ({ colour: colourOf(place), values: own[scope].slice(0, depth) }));
    return lines[0].values.length > 0 && curves(title, "K", lines);
  };
  return section(
    "curves", "Recall curves", "The share of pairs whose target is among the first K.",
    h("div.row.legend", null, composers.map((name) => named(name))),
    h("div.charts", null, chart("In the gallery", "gallery", summary.gallery - 1), chart("In the subset", "subset", 5)),
  );
}

const groupRow = (title, table, figure) => [
  h("span", null, title, h("small", null, counted(table.pairs, "pair"))),
  ...composers.map((name, place) => barred(table.rows[name][figure], place)),
];

function breakdownSection() {
  const holder = h("div.column");
  const byLabel = (figure, [label, tables]) =>
    grid(
      [h("h3", null, label), ...composers.map((name) => named(name))],
      Object.entries(tables).map(([value, table]) => groupRow(value, table, figure)),
    );
  const show = (figure) => holder.replaceChildren(...Object.entries(summary.breakdown).map((each) => byLabel(figure, each)));
  const figures = Object.keys(summary.overall.rows[composers[0]]).filter((figure) => /^\w+@/.test(figure));
  show(summary.headline[0]);
  return section(
    "breakdown", "By kind of pair", "By the pairs' own labels, and by what cirplant reads in the sentence, which may be several things.",
    menu("Figure", figures.map((figure) => [figure, figureName(figure)]), show, summary.headline[0]),
    holder,
  );
}

function needsBothSection() {
  const entries = Object.entries(summary.needs_both);
  const halves = Object.keys(entries[0][1].solved_by);
  return section(
    "inputs", "Does it need both inputs?",
    "The share of pairs that one input solves by itself, and the scores on the pairs that are left." +
      (halves.length > 1 ? "" : " The words alone were not tried: these features come without a text encoder."),
    grid(
      [h("h3", null, "Solved by"), ...entries.map(([figure]) => figureName(figure))],
      halves.map((half) => [half, ...entries.map(([, { solved_by }]) => barred(solved_by[half], -1))]),
    ),
    grid(
      [h("h3", null, "On the rest"), ...composers.map((name) => named(name))],
      entries.map(([figure, { rest }]) => groupRow(figureName(figure), rest, figure)),
    ),
  );
}

function dialoguesSection() {
  if (!data.dialogues) return null;
  const { turns, page, table } = data.dialogues;
  const steps = Array.from({ length: turns }, (_, place) => place + 1);
  const runs = composers.flatMap((name, place) => [{ name, place }, { name: `${name}, memory off`, place, dashed: true }]);
  const chart = (title, figure) =>
    curves(title, "turn", runs.map(({ name, place, dashed }) => ({
      colour: colourOf(place), dashed, values: steps.map((turn) => table.rows[name][`${figure} ${turn}`].value),
    })));
  return section(
    "dialogues", "Dialogues",
    `${counted(table.pairs, "simulated dialogue")} along chains of ${counted(turns, "pair")}, with ${page} results a turn. ` +
      "The goal is the chain's last target, and a step is that turn's own. Dashed lines have memory off. A lower integral is better.",
    h("div.charts", null, chart("Goal found so far", "found by turn"), chart("Goal shown on that turn", "shown on turn"), chart("Step shown on that turn", "step on turn")),
    grid(
      ["", ...runs.map(({ place, dashed }) => [named(composers[place]), h("small", null, dashed ? "memory off" : "memory on")])],
      Object.keys(table.rows[composers[0]]).map((figure) => [capitalised(figure), ...runs.map(({ name }) => estimate(table.rows[name][figure], figure))]),
    ),
    tests(table.comparisons, [`found by turn ${turns}`, `step on turn ${turns}`, INTEGRAL]),
  );
}
