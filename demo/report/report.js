// Puts the page together.

function introduction() {
  const pairs = counted(summary.overall.pairs, "pair");
  const pictures = counted(summary.gallery, "picture");
  const composerItems = data.composers.map(({ name, description, features, without }) => {
    const leftOut = without.length ? ` Terms left out: ${without.join(", ")}.` : "";
    const about = h("span.fine", null, ` ${description} Features: ${features}.${leftOut}`);
    return h("li", null, composerName(name), about);
  });
  return h(
    "div.intro",
    null,
    h("h3", null, "Evaluation"),
    h("h1", null, data.dataset),
    h("p.soft", null, `${pairs}, ranked in a gallery of ${pictures}`),
    h("ul", null, composerItems),
  );
}

const sections = [
  { link: "Scores", element: scoresSection() },
  { link: "Tests", element: testsSection() },
  { link: "Curves", element: curvesSection() },
  { link: "Kinds", element: breakdownSection() },
  { link: "Inputs", element: needsBothSection() },
  { link: "Dialogues", element: dialoguesSection() },
  { link: "Pairs", element: pairsSection() },
].filter(({ element }) => element);
const links = sections.map(({ link, element }) => h("a", { href: `#${element.id}` }, link));
const banners = data.warnings.map((warning) => h("p.banner.warm", null, warning));

document.title = `${data.dataset} · cirplant evaluation`;
fill($("contents"), links);
fill($("page"), introduction(), banners, sections.map(({ element }) => element));
