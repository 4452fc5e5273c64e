// Puts the page together.

const sections = {
  Scores: scoresSection(),
  Tests: testsSection(),
  Curves: curvesSection(),
  Kinds: breakdownSection(),
  Inputs: needsBothSection(),
  Dialogues: dialoguesSection(),
  Pairs: data.pairs.length > 0 && pairsSection(),
};
const present = Object.entries(sections).filter(([, element]) => element);
const facts = `${counted(summary.overall.pairs, "pair")}, ranked in a gallery of ${counted(summary.gallery, "picture")}`;
const introduced = ({ name, description, features }) =>
  h("li", null, named(name), h("span.fine", null, ` ${description} Features: ${features}.`));

document.title = `${data.dataset} · cirplant evaluation`;
fill($("contents"), present.map(([title, { id }]) => h("a", { href: `#${id}` }, title)));
fill($("page"), [
  h("div.intro", null, h("h3", null, "Evaluation"), h("h1", null, data.dataset), h("p.soft", null, facts), h("ul", null, data.composers.map(introduced))),
  data.warnings.map((warning) => h("p.banner.warm", null, warning)),
  present.map(([, element]) => element),
]);
