// When and where: the chips of the filter in force, and the dialog that sets it by hand.

import { button, h, icon, option } from "../common/dom.js";
import { openDialog } from "../common/focus.js";
import { ask } from "../common/net.js";
import { state } from "./state.js";

let choices = { dated: false, places: [] };

export const canFilter = () => choices.dated || choices.places.length > 0;

export async function loadChoices() {
  const could = canFilter();
  choices = await ask("api/filters").catch(() => choices);
  if (canFilter() !== could) state.render();
}

// The server leaves the day `before` out. A person names the last day that is in.
const shifted = (day, by) => (day ? new Date(Date.parse(day) + by * 86_400_000).toISOString().slice(0, 10) : null);

// `apply` takes what changed: {when: {after, before}}, {place} or both.
export function openFilters({ when, place }, apply) {
  const day = (name, value) => h("input.field", { type: "date", name, value, max: "9998-12-31" });
  const [first, last] = [day("first", when.after), day("last", shifted(when.before, -1))];
  const offered = choices.places.map(([name, count]) => option(name, `${name} (${count.toLocaleString("en")})`, place));
  const isListed = !place || choices.places.some(([name]) => name === place);
  const where = h("select", { name: "place" }, option("", "Anywhere", place), !isListed && option(place, place, place), offered);
  const oninput = () => last.setCustomValidity(last.value && last.value < first.value ? "This day is earlier than the first." : "");
  const onsubmit = (event) => {
    event.preventDefault();
    dialog.close();
    const chosen = { after: first.value || null, before: shifted(last.value, 1) };
    const changes = {
      ...((chosen.after !== when.after || chosen.before !== when.before) && { when: chosen }),
      ...(where.value !== place && { place: where.value }),
    };
    if (Object.keys(changes).length) apply(changes);
  };
  const field = (label, control) => h("label", {}, h("span.fine", {}, label), control);
  const dialog = h("dialog.sheet.filtering", { "aria-label": "When and where" },
    h("form.column", { onsubmit, oninput }, h("h2", {}, "When and where"),
      choices.dated && h("div.days", {}, field("First day", first), field("Last day", last)),
      choices.places.length > 0 && field("Place", where),
      h("p.fine", {}, "You can also say it: “last summer”, “in Italy”, “the same day”."),
      h("div.row.push", {}, button("Cancel", () => dialog.close()), h("button.button.small.primary", {}, "Apply"))));
  openDialog(dialog);
}

export function filterChips(filters, apply) {
  if (!filters?.period && !filters?.place) return null;
  const chip = (name, label, cleared) => label && h("span.chip.split.plain", {},
    h("button", { title: "Change this filter", "data-key": `filter ${name}`, onclick: () => openFilters(filters, apply) }, icon(name), h("span", {}, label)),
    h("button", { title: "Remove this filter", "aria-label": `Remove the filter ${label}`, "data-key": `filter drop ${name}`, onclick: () => apply(cleared) }, icon("close")));
  return h("div.row", { id: "filters", role: "group", "aria-label": "Filters" },
    chip("calendar", filters.period, { when: { after: null, before: null } }), chip("place", filters.place, { place: "" }));
}

export const filterTally = (filters) => filters?.tally && h("p.fine", { id: "tally" }, filters.tally);
