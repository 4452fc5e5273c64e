// Every pair with each composer's first five, a page at a time, and the filters over them.
//
// A *criterion*, {scope, k}, says when an answer is right: its target is among the first k of the
// scope, which is "gallery" or "subset".

const PAIRS_PER_PAGE = 20;
const hasPictures = data.pictures.some(Boolean);

const meets = (answer, { scope, k }) => answer[scope] <= k;

// One pair

function enlarge(picture) {
  const dialog = $("enlarged");
  fill(dialog, h("img", { src: data.pictures[picture], alt: "" }), h("p.fine", null, data.names[picture]));
  dialog.onclick = () => dialog.close();
  dialog.showModal();
}

function tile(picture, { isRight = false, caption = "" }) {
  const name = data.names[picture];
  const src = data.pictures[picture];
  const face = src
    ? h("button", { type: "button", title: name, onclick: () => enlarge(picture) }, h("img", { src, alt: name }))
    : h("span.blank", { title: name }, name);
  const kind = isRight ? "figure.tile.right" : "figure.tile";
  return h(kind, null, face, caption && h("figcaption.fine", null, caption));
}

function questionBlock(pair) {
  const [target, ...otherTargets] = pair.targets;
  const referenceTile = tile(pair.reference, { caption: "Reference" });
  const targetTile = tile(target, { isRight: true, caption: "Target" });
  const otherTiles = otherTargets.map((picture) => tile(picture, { isRight: true }));
  const chips = Object.entries(pair.labels).map(([label, values]) =>
    h("span.chip", null, `${label}: ${values.join(", ")}`),
  );
  if (pair.people !== null) {
    chips.push(h("span.chip.warm", null, `${Math.round(100 * pair.people)}% of people right`));
  }
  return h(
    "div.question",
    null,
    h("p.sentence", { dir: "auto" }, pair.sentence),
    h("div.ends", null, referenceTile, targetTile),
    otherTiles.length > 0 && h("div.five", { "aria-label": "Also right" }, otherTiles),
    h("div.row", null, h("span.fine", null, `Pair ${pair.id}`), chips),
  );
}

function answerBlock(pair, composerIndex, criterion) {
  const answer = pair.answers[composerIndex];
  const chipKind = meets(answer, criterion) ? "span.chip.good" : "span.chip.bad";
  const rankChip = h(chipKind, null, `rank ${formatCount(answer[criterion.scope])}`);
  const top = answer.top[criterion.scope];
  const tiles = top.map((picture) => tile(picture, { isRight: pair.targets.includes(picture) }));
  return h(
    "div.answer",
    null,
    h("div.row.spread", null, composerName(composers[composerIndex]), rankChip),
    h("div.five", null, tiles),
    missesBlock(answer, !meets(answer, criterion)),
  );
}

function pairCard(pair, criterion) {
  const answers = composers.map((_, index) => answerBlock(pair, index, criterion));
  return h("article.pair", { "data-id": pair.id }, questionBlock(pair), h("div.answers", null, answers));
}

// Filters. Each function below gives the choices of one menu.

// A choice's `test` takes a pair, and a function that tells whether an answer is right.
function outcomeChoices() {
  const choices = [];
  const add = (text, test) => choices.push({ value: `${choices.length}`, text, test });
  add("All pairs", () => true);
  for (const [index, name] of composers.entries()) {
    add(`Missed by ${name}`, (pair, isRight) => !isRight(pair.answers[index]));
  }
  if (composers.length > 1) add("Missed by all", (pair, isRight) => !pair.answers.some(isRight));
  for (const [winner, winnerName] of composers.entries()) {
    for (const [loser, loserName] of composers.entries()) {
      if (winner === loser) continue;
      const test = (pair, isRight) => isRight(pair.answers[winner]) && !isRight(pair.answers[loser]);
      add(`${winnerName} right, ${loserName} wrong`, test);
    }
  }
  if (summary.people) {
    for (const [index, name] of composers.entries()) {
      const test = (pair, isRight) => pair.people > 0.5 && !isRight(pair.answers[index]);
      add(`People right, ${name} wrong`, test);
    }
  }
  add("Not solved by one input alone", (pair, isRight) => !pair.alone.some(isRight));
  return choices;
}

function criterionChoices() {
  const choices = [1, 5, 10, 50].map((k) => ({
    value: `gallery ${k}`,
    text: k > 1 ? `Top ${k} in gallery` : "First in gallery",
  }));
  const hasSubsets = data.pairs.some((pair) => pair.answers[0].subset);
  if (hasSubsets) choices.push({ value: "subset 1", text: "First in subset" });
  return choices;
}

function labelChoices() {
  const groups = Object.entries(summary.breakdown).map(([label, tables]) => ({
    title: capitalised(label),
    choices: Object.keys(tables).map((value) => ({ value: JSON.stringify([label, value]), text: value })),
  }));
  return [{ value: "", text: "Any" }, ...groups];
}

function orderChoices() {
  const worstFirst = composers.map((name, index) => ({ value: `${index}`, text: `Worst first for ${name}` }));
  return [{ value: "", text: "As given" }, ...worstFirst];
}

function parseCriterion(choice) {
  const [scope, k] = choice.split(" ");
  return { scope, k: Number(k) };
}

function hasLabel(pair, choice) {
  const [label, value] = JSON.parse(choice);
  return Object.hasOwn(pair.labels, label) && pair.labels[label].includes(value);
}

function hasWordsOrId(pair, query) {
  const words = query.trim().toLowerCase();
  return pair.sentence.toLowerCase().includes(words) || `${pair.id}` === words;
}

// The section

class Pager {
  constructor(kind, turnPage) {
    const pageButton = (text, step) =>
      h("button.button.small", { type: "button", onclick: () => turnPage(step) }, text);
    this.previous = pageButton("Previous", -1);
    this.next = pageButton("Next", 1);
    this.position = h("span.fine");
    this.element = h(kind, null, this.previous, this.position, this.next);
  }

  show(page, pageCount) {
    this.element.hidden = pageCount < 2;
    this.previous.disabled = page === 0;
    this.next.disabled = page >= pageCount - 1;
    this.position.textContent = `${page + 1} of ${formatCount(pageCount)}`;
  }
}

function pairsSection() {
  if (!data.pairs.length) return null;
  const outcomes = outcomeChoices();
  // The value of each control.
  const filters = {
    outcome: "0",
    // People choose within the subset, so beside them that is the like-for-like test.
    criterion: summary.people ? "subset 1" : "gallery 5",
    label: "",
    order: "",
    query: "",
  };
  let page = 0;
  const list = h(hasPictures ? "div" : "div.unpictured");
  const status = h("p.soft", { id: "count", role: "status" });
  const topPager = new Pager("div.row", turnPage);
  const bottomPager = new Pager("div.row.pager", turnPage);

  function matchingPairs(criterion) {
    const outcome = outcomes[filters.outcome];
    const isRight = (answer) => meets(answer, criterion);
    const hasScope = (pair) => pair.answers[0][criterion.scope];
    const pairs = data.pairs
      .filter(hasScope)
      .filter((pair) => outcome.test(pair, isRight))
      .filter((pair) => !filters.label || hasLabel(pair, filters.label))
      .filter((pair) => hasWordsOrId(pair, filters.query));
    if (filters.order) {
      const rankOf = (pair) => pair.answers[filters.order][criterion.scope];
      pairs.sort((one, other) => rankOf(other) - rankOf(one));
    }
    return pairs;
  }

  function render() {
    const criterion = parseCriterion(filters.criterion);
    const pairs = matchingPairs(criterion);
    const onPage = pairs.slice(page * PAIRS_PER_PAGE, (page + 1) * PAIRS_PER_PAGE);
    status.textContent = `${formatCount(pairs.length)} of ${counted(data.pairs.length, "pair")}`;
    fill(list, onPage.map((pair) => pairCard(pair, criterion)));
    if (!pairs.length) list.append(h("p.none.soft", null, "No pair passes these filters."));
    const pageCount = Math.ceil(pairs.length / PAIRS_PER_PAGE);
    topPager.show(page, pageCount);
    bottomPager.show(page, pageCount);
  }

  function setFilter(name, value) {
    filters[name] = value;
    page = 0;
    render();
  }

  function turnPage(step) {
    page += step;
    render();
    status.scrollIntoView({ block: "nearest" });
  }

  const filterMenu = (label, name, choices) =>
    menu(label, choices, (value) => setFilter(name, value), filters[name]);
  const search = h("input.field", { type: "search", placeholder: "Words or id" });
  search.addEventListener("input", () => setFilter("query", search.value));
  const controls = [
    filterMenu("Show", "outcome", outcomes),
    filterMenu("Right means", "criterion", criterionChoices()),
    filterMenu("Label", "label", labelChoices()),
    filterMenu("Order", "order", orderChoices()),
    labelled("Search", search),
  ];
  const aboutPictures = hasPictures
    ? "Right answers are outlined."
    : "Only features were at hand, so names stand in for the pictures.";
  const aboutTerms = "Terms are in log-odds, and a negative difference favours the winner, which came first.";
  const lead = `${aboutPictures} ${aboutTerms}`;
  render();
  return section(
    { id: "pairs", title: "Pairs", lead },
    h("div.filters", null, controls),
    h("div.row.spread", null, status, topPager.element),
    list,
    bottomPager.element,
  );
}
