// The report's data, and the small elements and charts that its sections are made of.
//
// The scripts are joined into one module: the pages' dom.js, this file, scores.js, misses.js,
// pairs.js and report.js. So they share their top-level names, and import nothing.

const data = JSON.parse($("data").textContent);
const { summary } = data;
const composers = data.composers.map((composer) => composer.name);

// Text

const formatCount = (count) => count.toLocaleString("en");
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

// "recall_subset@1" becomes "RecallSubset@1".
function figureTitle(figure) {
  return figure
    .replace("recall_subset", "RecallSubset")
    .replace("recall", "Recall")
    .replace("map@", "mAP@")
    .replace("cirr_average", "CIRR average");
}

// [1, 2, ..., count]
const oneTo = (count) => Array.from({ length: count }, (_, index) => index + 1);

// Elements

const SERIES_COLOURS = 6;
const NEUTRAL_COLOUR = "var(--ink)";

const colourOf = (composer) => `var(--series-${composers.indexOf(composer) % SERIES_COLOURS})`;

function nameWithSwatch(name, colour) {
  const swatch = h("i", { style: `background: ${colour}` });
  return h("span.named", null, swatch, name);
}

const composerName = (composer) => nameWithSwatch(composer, colourOf(composer));

// Each of `choices` is an option, {value, text}, or a group of them, {title, choices}.
function menu(label, choices, onchange, chosen) {
  function entry(choice) {
    if (choice.choices) return h("optgroup", { label: choice.title }, choice.choices.map(entry));
    return option(choice.value, choice.text, chosen);
  }
  const select = h("select", { "aria-label": label }, choices.map(entry));
  select.addEventListener("change", () => onchange(select.value));
  return labelled(label, select);
}

const labelled = (label, control) => h("label.menu", null, h("span.fine", null, label), control);

// A table that can scroll sideways. The first cell of each row is its heading.
function grid(header, rows) {
  const headerCells = header.map((title) => h("th", { scope: "col" }, title));
  const bodyRows = rows.map(([heading, ...cells]) => {
    const dataCells = cells.map((cell) => h("td", null, cell));
    return h("tr", null, h("th", { scope: "row" }, heading), dataCells);
  });
  const head = h("thead", null, h("tr", null, headerCells));
  const body = h("tbody", null, bodyRows);
  return h("div.scroll", { tabindex: 0 }, h("table", null, head, body));
}

function section({ id, title, lead }, ...children) {
  const heading = h("div", null, h("h2", null, title), h("p.fine", null, lead));
  return h("section.card.column", { id }, heading, children);
}

// Charts

const PLOT = { width: 400, height: 250, left: 34, right: 12, top: 10, bottom: 38 };
const MOST_MARKED_STEPS = 12;

// Each of `lines` has a `colour`, perhaps `dashed`, and `values` in percent for x = 1, 2, ...
function lineChart(title, axisTitle, lines) {
  const stepCount = lines[0].values.length;
  const marksEveryStep = stepCount <= MOST_MARKED_STEPS;
  const innerWidth = PLOT.width - PLOT.left - PLOT.right;
  const innerHeight = PLOT.height - PLOT.top - PLOT.bottom;
  const x = (step) => PLOT.left + (innerWidth * (step - 1)) / Math.max(stepCount - 1, 1);
  const y = (percent) => PLOT.top + innerHeight * (1 - percent / 100);

  function gridLine(percent) {
    return [
      svg("line", { x1: x(1), x2: PLOT.width - PLOT.right, y1: y(percent), y2: y(percent) }),
      svg("text", { x: PLOT.left - 8, y: y(percent) + 4, "text-anchor": "end" }, `${percent}`),
    ];
  }

  function tick(step) {
    return svg("text", { x: x(step), y: y(0) + 17, "text-anchor": "middle" }, `${step}`);
  }

  function curve({ values, colour, dashed }) {
    const points = values.map((value, index) => ({ cx: x(index + 1), cy: y(value) }));
    const line = svg("polyline", {
      points: points.map(({ cx, cy }) => `${cx},${cy.toFixed(1)}`).join(" "),
      stroke: colour,
      "stroke-dasharray": dashed && "5 4",
    });
    if (!marksEveryStep) return line;
    const dots = points.map((point) => svg("circle", { ...point, r: dashed ? 2 : 3.5, fill: colour }));
    return [line, dots];
  }

  const tickedSteps = oneTo(stepCount).filter((step) => marksEveryStep || step === 1 || step % 10 === 0);
  const axisPlace = { x: (PLOT.width + PLOT.left) / 2, y: PLOT.height - 4, "text-anchor": "middle" };
  const plot = svg(
    "svg",
    { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": title },
    [0, 25, 50, 75, 100].map(gridLine),
    tickedSteps.map(tick),
    svg("text", axisPlace, axisTitle),
    lines.map(curve),
  );
  return h("figure.curves", null, h("h3", null, title), plot);
}

// An estimate as a dot on its interval, on a scale from `from` to `to`.
function intervalBar({ value, interval }, colour, from = 0, to = 100) {
  const at = (point) => `${(100 * (point - from)) / (to - from)}%`;
  const [low, high] = interval ?? [value, value];
  const track = svg("line", { x1: 0, x2: "100%", y1: 6, y2: 6, stroke: "var(--sunk)", "stroke-width": 4 });
  const zeroMark = from < 0 && svg("line", { x1: at(0), x2: at(0), y1: -2, y2: 14, stroke: "var(--soft)" });
  const bar = svg("line", { x1: at(low), x2: at(high), y1: 6, y2: 6, stroke: colour, "stroke-width": 4, opacity: 0.45 });
  const dot = svg("circle", { cx: at(value), cy: 6, r: 3.5, fill: colour });
  return svg("svg", { class: "whisker", "aria-hidden": "true" }, track, zeroMark, bar, dot);
}
