// What the random walks read from the Search page, and how they press its controls.

const all = (selector, read = (each) => each.textContent) =>
  [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility()).map(read);
const field = (id) => document.getElementById(id);
const idOf = (tile) => tile.dataset.id;
const controls = () =>
  [...(document.querySelector("dialog[open]") ?? document).querySelectorAll("[data-key]")].filter(
    (each) => !each.disabled && each.checkVisibility(),
  );

// All of this comes from the dialogue's log.
const logged = () => ({
  reference: [...document.querySelectorAll("#mini img")].map((each) => [
    each.src.split("?")[1],
    each.parentNode.matches(".framed"),
  ]),
  trail: all("#turns .words", (each) => [each.tagName, each.textContent]),
  chips: all(".chips .chip, .pointed"),
  suggestions: all(".suggestion"),
  first: all("#content .tile:has(span.badge), .contender .tile", idOf).slice(0, 6),
  settings: [field("composer").value, field("weight").value, field("memory").checked],
});

window.walk = {
  seen: () => ({
    logged: all("#trail").length > 0 && logged(),
    box: field("sentence").value,
    // The Shortlist keeps a picture whose star was taken off until it is left.
    tiles: all(".tile:not(.starred .tile:has(.star[aria-pressed=false]))", (each) => [
      idOf(each),
      each.className,
    ]),
    text: all(
      "#menu, #pin-bar, #hints, #trail, #offers, .subset, .standing, .badge, .chip, .pane .name",
    ),
    stars: all(".tile .star[aria-pressed=true]", (each) => idOf(each.parentNode)),
    undo: all(".history button", (each) => each.disabled),
  }),
  keysOnOffer: () => controls().map((each) => each.dataset.key),
  press: (key) =>
    controls()
      .find((each) => each.dataset.key === key)
      .click(),
};
