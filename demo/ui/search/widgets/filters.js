// Filters by date and place: their chips, and the dialog that sets them by hand.
//
// `apply` is called with what changed: {when: {after, before}}, {place} or both.

import { button, h, icon, option } from "../../common/dom.js";
import { openDialog } from "../../common/focus.js";
import { withCommas } from "../../common/numbers.js";
import * as server from "../host/server.js";
import { hooks } from "../model/state.js";

const DAY_MS = 86_400_000;

let choices = { dated: false, places: [] }; // Each place is [name, number of pictures].

export function canFilter() {
  return choices.dated || choices.places.length > 0;
}

export async function loadFilterChoices() {
  const couldFilter = canFilter();
  choices = await server.listFilterChoices().catch(() => choices);
  if (canFilter() !== couldFilter) hooks.render();
}

function addDays(isoDay, days) {
  if (!isoDay) return null;
  return new Date(Date.parse(isoDay) + days * DAY_MS).toISOString().slice(0, 10);
}

function dayInput(name, value) {
  return h("input.field", { type: "date", name, value, max: "9998-12-31" });
}

function placeMenu(place) {
  const isListed = !place || choices.places.some(([name]) => name === place);
  return h(
    "select",
    { name: "place" },
    option("", "Anywhere", place),
    !isListed && option(place, place, place),
    choices.places.map(([name, count]) => option(name, `${name} (${withCommas(count)})`, place)),
  );
}

function labelled(label, control) {
  return h("label", {}, h("span.fine", {}, label), control);
}

export function openFilterDialog({ when, place }, apply) {
  const firstDay = dayInput("first", when.after);
  // The server's `before` is the first day that is out, and a person names the last day that is in.
  const lastDay = dayInput("last", addDays(when.before, -1));
  const places = placeMenu(place);

  function oninput() {
    const isReversed = lastDay.value && lastDay.value < firstDay.value;
    lastDay.setCustomValidity(isReversed ? "This day is earlier than the first." : "");
  }

  function onsubmit(event) {
    event.preventDefault();
    dialog.close();
    const after = firstDay.value || null;
    const before = addDays(lastDay.value, 1);
    const changes = {};
    if (after !== when.after || before !== when.before) changes.when = { after, before };
    if (places.value !== place) changes.place = places.value;
    if (Object.keys(changes).length > 0) apply(changes);
  }

  const form = h(
    "form.column",
    { onsubmit, oninput },
    h("h2", {}, "When and where"),
    choices.dated &&
      h("div.days", {}, labelled("First day", firstDay), labelled("Last day", lastDay)),
    choices.places.length > 0 && labelled("Place", places),
    h("p.fine", {}, "You can also say it: “last summer”, “in Italy”, “the same day”."),
    h(
      "div.row.push",
      {},
      button("Cancel", () => dialog.close()),
      h("button.button.small.primary", {}, "Apply"),
    ),
  );
  const dialog = h("dialog.sheet.filtering", { "aria-label": "When and where" }, form);
  openDialog(dialog);
}

export function filterChips(filters, apply) {
  if (!filters?.period && !filters?.place) return null;

  function chip(iconName, label, clearedFilter) {
    const change = {
      title: "Change this filter",
      "data-key": `filter ${iconName}`,
      onclick: () => openFilterDialog(filters, apply),
    };
    const remove = {
      title: "Remove this filter",
      "aria-label": `Remove the filter ${label}`,
      "data-key": `filter drop ${iconName}`,
      onclick: () => apply(clearedFilter),
    };
    return h(
      "span.chip.split.plain",
      {},
      h("button", change, icon(iconName), h("span", {}, label)),
      h("button", remove, icon("close")),
    );
  }

  return h(
    "div.row",
    { id: "filters", role: "group", "aria-label": "Filters" },
    filters.period && chip("calendar", filters.period, { when: { after: null, before: null } }),
    filters.place && chip("place", filters.place, { place: "" }),
  );
}

// The line that says how many pictures pass the filters.
export function filterTally(filters) {
  return filters?.tally && h("p.fine", { id: "tally" }, filters.tally);
}
