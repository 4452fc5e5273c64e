// Every pair with each composer's first five, a page at a time, and the filters over them.

const PER_PAGE = 20;
const hasPictures = data.pictures.some(Boolean);

function enlarge(picture) {
  const dialog = $("enlarged");
  dialog.replaceChildren(h("img", { src: data.pictures[picture], alt: "" }), h("p.fine", null, data.names[picture]));
  dialog.onclick = () => dialog.close();
  dialog.showModal();
}

function tile(picture, isRight, caption) {
  const [name, src] = [data.names[picture], data.pictures[picture]];
  const face = src
    ? h("button", { type: "button", title: name, onclick: () => enlarge(picture) }, h("img", { src, alt: name }))
    : h("span.blank", { title: name }, name);
  return h(isRight ? "figure.tile.right" : "figure.tile", null, face, caption && h("figcaption.fine", null, caption));
}

function pairCard(pair, { scope, k }) {
  const answer = (found, place) =>
    h(
      "div.answer",
      null,
      h("div.row.spread", null, named(composers[place]), h(found[scope] <= k ? "span.chip.good" : "span.chip.bad", null, `rank ${number(found[scope])}`)),
      h("div.five", null, found.top[scope].map((picture) => tile(picture, pair.targets.includes(picture)))),
    );
  const labels = Object.entries(pair.labels).map(([label, values]) => h("span.chip", null, `${label}: ${values.join(", ")}`));
  const people = pair.people !== null && h("span.chip.warm", null, `${Math.round(100 * pair.people)}% of people right`);
  return h(
    "article.pair",
    { "data-id": pair.id },
    h(
      "div.question",
      null,
      h("p.sentence", { dir: "auto" }, pair.sentence),
      h("div.ends", null, tile(pair.reference, false, "Reference"), tile(pair.targets[0], true, "Target")),
      pair.targets.length > 1 && h("div.five", { "aria-label": "Also right" }, pair.targets.slice(1).map((each) => tile(each, true))),
      h("div.row", null, h("span.fine", null, `Pair ${pair.id}`), labels, people),
    ),
    h("div.answers", null, pair.answers.map(answer)),
  );
}

// Each is a text and a test, which is given the pair and a way to tell whether an answer is right.
function outcomes() {
  const found = [["All pairs", () => true]];
  const add = (text, test) => found.push([text, test]);
  composers.forEach((name, a) => add(`Missed by ${name}`, (pair, right) => !right(pair.answers[a])));
  if (composers.length > 1) add("Missed by all", (pair, right) => !pair.answers.some(right));
  composers.forEach((name, a) =>
    composers.forEach((other, b) => {
      if (a !== b) add(`${name} right, ${other} wrong`, (pair, right) => right(pair.answers[a]) && !right(pair.answers[b]));
    }),
  );
  if (summary.people) {
    composers.forEach((name, a) => add(`People right, ${name} wrong`, (pair, right) => pair.people > 0.5 && !right(pair.answers[a])));
  }
  add("Not solved by one input alone", (pair, right) => !pair.alone.some(right));
  return found;
}

function pairsSection() {
  const shows = outcomes();
  const criteria = [1, 5, 10, 50].map((k) => [`gallery ${k}`, k > 1 ? `Top ${k} in gallery` : "First in gallery"]);
  if (data.pairs.some((pair) => pair.answers[0].subset)) criteria.push(["subset 1", "First in subset"]);
  const labels = Object.entries(summary.breakdown).map(([label, tables]) => [
    capitalised(label), Object.keys(tables).map((value) => [JSON.stringify([label, value]), value]),
  ]);
  // People choose within the subset, so beside them that is the like-for-like test.
  const state = { show: "0", right: summary.people ? "subset 1" : "gallery 5", label: "", words: "", order: "", page: 0 };
  const [list, status] = [h(hasPictures ? "div" : "div.unpictured"), h("p.soft", { id: "count", role: "status" })];
  const pagers = [h("div.row"), h("div.row.pager")];

  function matching(scope, k) {
    const [label, value] = state.label ? JSON.parse(state.label) : [];
    const [words, [, test]] = [state.words.trim().toLowerCase(), shows[state.show]];
    const found = data.pairs.filter(
      (pair) =>
        pair.answers[0][scope] &&
        test(pair, (answer) => answer[scope] <= k) &&
        (!label || (Object.hasOwn(pair.labels, label) && pair.labels[label].includes(value))) &&
        (pair.sentence.toLowerCase().includes(words) || `${pair.id}` === words),
    );
    return state.order ? found.sort((a, b) => b.answers[state.order][scope] - a.answers[state.order][scope]) : found;
  }

  function render() {
    const [scope, depth] = state.right.split(" ");
    const criterion = { scope, k: Number(depth) };
    const found = matching(scope, criterion.k);
    const [first, pages] = [state.page * PER_PAGE, Math.ceil(found.length / PER_PAGE)];
    status.textContent = `${number(found.length)} of ${counted(data.pairs.length, "pair")}`;
    list.replaceChildren(...found.slice(first, first + PER_PAGE).map((pair) => pairCard(pair, criterion)));
    if (!found.length) list.append(h("p.none.soft", null, "No pair passes these filters."));
    for (const pager of pagers) {
      const [back, place, on] = pager.children;
      [pager.hidden, back.disabled, on.disabled] = [pages < 2, state.page === 0, state.page >= pages - 1];
      place.textContent = `${state.page + 1} of ${number(pages)}`;
    }
  }

  const set = (key) => (value) => {
    Object.assign(state, { [key]: value, page: 0 });
    render();
  };
  const turn = (by) => () => {
    state.page += by;
    render();
    status.scrollIntoView({ block: "nearest" });
  };
  const pageButton = (text, by) => h("button.button.small", { type: "button", onclick: turn(by) }, text);
  for (const pager of pagers) pager.append(pageButton("Previous", -1), h("span.fine"), pageButton("Next", 1));
  const search = h("input.field", { type: "search", placeholder: "Words or id", oninput: () => set("words")(search.value) });
  render();
  return section(
    "pairs", "Pairs", hasPictures ? "Right answers are outlined." : "Only features were at hand, so names stand in for the pictures.",
    h(
      "div.filters",
      null,
      menu("Show", shows.map(([text], place) => [`${place}`, text]), set("show")),
      menu("Right means", criteria, set("right"), state.right),
      menu("Label", [["", "Any"], ...labels], set("label")),
      menu("Order", [["", "As given"], ...composers.map((name, place) => [`${place}`, `Worst first for ${name}`])], set("order")),
      h("label.menu", null, h("span.fine", null, "Search"), search),
    ),
    h("div.row.spread", null, status, pagers[0]),
    list,
    pagers[1],
  );
}
