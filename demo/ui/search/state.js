// What the Search page knows, and the requests that change it.

import { $, toast } from "../common/dom.js";
import { ask, keptToken, query } from "../common/net.js";

export const headers = { "x-visitor": keptToken("cirplant-visitor") };
export const state = {
  info: null, // The collection.
  view: null, // The dialogue, or null before one has begun.
  left: null, // The id of the dialogue that "Start over" left.
  tab: "search",
  folder: "", // Being browsed.
  filters: { when: { after: null, before: null }, place: "" }, // Of the pictures being browsed.
  chosen: new Map(), // Pictures ticked for pinning.
  beside: "", // Compare's second composer.
  revealed: null, // The pair whose target is on show.
  gestures: 0, // Counts what the person has asked for, so that background work can give way.
  render: () => {},
  watchProgress: () => {},
};

export const currentComposer = () =>
  state.info.composers.find(({ key }) => key === state.view?.settings.composer) ?? state.info.composers[0];

export const suits = (composer, reference) =>
  (reference ? composer.uploads || !(reference.upload || reference.box) : composer.words_alone);

export function writeAddress() {
  const [d, tab] = [state.view?.id, state.tab === "search" ? undefined : state.tab];
  const now = new URLSearchParams(location.search);
  const moved = (now.get("d") ?? undefined) !== d || (now.get("tab") ?? undefined) !== tab;
  history[moved ? "pushState" : "replaceState"](null, "", `./${query({ d, tab, beside: d && state.beside })}`.replace(/\?$/, ""));
}

let line = { last: Promise.resolve(), waiting: 0 };

// Requests go one at a time, so a quick Enter after a click is asked of the picked picture.
// If one fails, those behind it are dropped: they were meant for a picture that never came.
export function change(request) {
  const own = line;
  state.gestures += 1;
  own.waiting += 1;
  $("frame").ariaBusy = "true";
  own.last = own.last.then(async () => {
    if (own !== line) return false;
    try {
      const view = await request();
      if (own !== line) return false;
      state.view = view;
      writeAddress();
      return true;
    } catch (error) {
      if (own !== line) return false;
      toast(error.message);
      dropPending();
      if (error.status === 409) change(() => read(state.view.id));
      return false;
    } finally {
      own.waiting -= 1;
      state.render();
      $("frame").ariaBusy = String(line.waiting > 0);
    }
  });
  return own.last;
}

// Whatever is still on its way is for a page that is no longer shown.
export function dropPending() {
  line = { last: Promise.resolve(), waiting: 0 };
}

// Reads the step that is shown again, unless the person does something meanwhile.
export async function catchUp() {
  const { view, gestures } = state;
  const fresh = !line.waiting && (await read(view.id, view.step).catch(() => null));
  if (!fresh || gestures !== state.gestures) return false;
  state.view = fresh;
  if (JSON.stringify(fresh) !== JSON.stringify(view)) state.render();
  return true;
}

// Words go on among the pictures being browsed. A picture's look-alikes are from any time and place.
export function create(reference, folder = state.folder) {
  const { when, place } = reference ? {} : state.filters;
  return ask("api/dialogues", { headers, json: { reference, folder, when, place } });
}

// Every action names the step that it was made from, and the server branches there.
export const post = ({ id, step, version }, action) =>
  ask(`api/dialogues/${id}`, { headers, json: { step, version, beside: state.beside || null, ...action } });

export const act = (action) => change(async () => post(state.view ?? (await create(null)), action));

export const read = (id, step) => ask(`api/dialogues/${encodeURIComponent(id)}${query({ step, beside: state.beside })}`);

// Empties the box for the next sentence at once, and puts the words back if the request fails.
async function withEmptyBox(request) {
  const [box, typed] = [$("sentence"), $("sentence").value];
  box.value = "";
  box.focus({ preventScroll: true });
  scrollTo(0, 0);
  const done = await change(request);
  if (!done && !box.value && line.waiting === 0) box.value = typed;
  return done;
}

export function pick(id) {
  if (state.tab === "shortlist") state.tab = "search";
  const seen = state.view; // The grid that was clicked, whatever arrives before this is sent.
  return withEmptyBox(() => (seen ? post({ ...seen, id: state.view.id }, { do: "pick", text: id }) : create(id)));
}

export function upload(file) {
  const most = state.info.upload_bytes;
  if (file.size > most) return toast(`That file is over the limit of ${most / 1e6} MB. Use a smaller one.`);
  if (state.tab === "shortlist") state.tab = "search";
  const typed = !state.view && $("sentence").value; // Words typed ahead are meant for this picture.
  const sent = withEmptyBox(() => {
    const from = { dialogue: state.view?.id, step: state.view?.step, beside: state.beside };
    return ask(`api/uploads${query(from)}`, { headers, method: "POST", body: file });
  });
  if (typed) $("sentence").value = typed;
  return sent;
}

export function startOver() {
  state.left = state.view?.id ?? state.left;
  state.tab = "search";
  dropPending();
  return withEmptyBox(() => null);
}

// For steps that bring their own sentence, which the box then shows unless it was typed in since.
export async function showingSentence(request) {
  const typed = $("sentence").value;
  const done = await change(request);
  if (done && $("sentence").value === typed) $("sentence").value = (!state.view?.tapped && state.view?.sentence) || "";
  return done;
}

export const actAndShow = (action) => showingSentence(() => post(state.view, action));

const scrolls = new Map();

// Only Subsets is a list that one comes back to. The other tabs open at their top.
export function showTab(tab, { record = true } = {}) {
  if (state.tab !== tab) scrolls.set(state.tab, scrollY);
  state.tab = tab;
  if (record) writeAddress();
  state.render();
  scrollTo(0, (tab === "subsets" && scrolls.get(tab)) || 0);
}

export async function pinAndCompare(action, start) {
  const typed = $("sentence").value;
  const before = state.view?.step;
  if (!(await change(async () => post(state.view ?? (await create(start)), action)))) return false;
  if (before !== undefined && before !== state.view.step && $("sentence").value === typed) $("sentence").value = "";
  showTab("compare");
  return true;
}

export const pinAround = (id) => pinAndCompare({ do: "around", text: id }, id);
