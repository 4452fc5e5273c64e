// The report's scripts are joined into one module: the pages' dom.js, this file, and the others.

const data = JSON.parse($("data").textContent);
const { summary } = data;
const composers = data.composers.map((each) => each.name);

const number = (count) => count.toLocaleString("en");
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
const figureName = (key) =>
  key.replace("recall_subset", "RecallSubset").replace("recall", "Recall").replace("map@", "mAP@").replace("cirr_average", "CIRR average");

const COLOURS = 6;
const colourOf = (place) => (place < 0 ? "var(--ink)" : `var(--series-${place % COLOURS})`);
const named = (name, place = composers.indexOf(name)) =>
  h("span.named", null, h("i", { style: `background: ${colourOf(place)}` }), name);

// `choices` holds [value, text], or [title, choices] for a group of them.
function menu(label, choices, onchange, chosen) {
  const entry = ([value, text]) => (Array.isArray(text) ? h("optgroup", { label: value }, text.map(entry)) : option(value, text, chosen));
  const select = h("select", { "aria-label": label, onchange: () => onchange(select.value) }, choices.map(entry));
  return h("label.menu", null, h("span.fine", null, label), select);
}

function grid(header, rows) {
  const line = ([first, ...rest]) =>
    h("tr", null, h("th", { scope: "row" }, first), rest.map((cell) => h("td", null, cell)));
  const head = h("tr", null, header.map((title) => h("th", { scope: "col" }, title)));
  return h("div.scroll", { tabindex: 0 }, h("table", null, h("thead", null, head), h("tbody", null, rows.map(line))));
}

const section = (id, title, lead, ...children) =>
  h("section.card.column", { id }, h("div", null, h("h2", null, title), lead && h("p.fine", null, lead)), children);
