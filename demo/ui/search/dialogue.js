// The requests that read and change the dialogue.

import { at, lastScroll, writeAddress } from "./address.js";
import { $, toast } from "../common/dom.js";
import { ask, outcome, query } from "../common/net.js";
import { arrive, go, headers, keep, keepAndRender, own, state, whileBusy } from "./state.js";

const GONE = [404, 410];
const addressOf = (view) => ({ d: view?.id, step: view?.step, v: view?.version });

function newLine() {
  const fresh = { last: Promise.resolve(), waiting: 0 };
  fresh.dropped = new Promise((resolve) => (fresh.drop = () => resolve(false)));
  return fresh;
}

let line = newLine();

// Whatever is still on its way is for a page that is no longer shown.
function dropPending() {
  line.drop();
  line = newLine();
  state.isWaiting = false;
  state.gestures += 1;
}

// Requests go one at a time, so a quick Enter after a click is asked of the picked picture.
// If one fails, those behind it are dropped: they were meant for a picture that never came.
// `to` is the rest of the address that it leads to.
export function change(request, to = {}) {
  const queue = line;
  state.gestures += 1;
  state.isWaiting = true;
  queue.waiting += 1;
  queue.last = queue.last.then(async () => {
    if (queue !== line) return false;
    const [view, error] = await outcome(request);
    if (queue !== line) return false;
    queue.waiting -= 1;
    if (error) dropPending();
    state.isWaiting = line.waiting > 0;
    if (error) return recover(error);
    state.view = view;
    go({ ...addressOf(view), ...to });
    return true;
  });
  return whileBusy(() => Promise.race([queue.last, queue.dropped]));
}

function recover(error) {
  toast(error.message);
  state.render();
  if (error.status === 409) change(() => read({ d: state.view.id }));
  if (GONE.includes(error.status)) catchUp();
  return false;
}

// Every action names the step that it was made from, and the server branches there.
export const post = ({ id, step, version }, action) =>
  ask(`api/dialogues/${id}`, { headers, json: { step, version, beside: at.beside || null, ...action } });

export const read = ({ d, step, v }) =>
  ask(`api/dialogues/${encodeURIComponent(d)}${query({ step, version: v, beside: at.beside })}`, { headers });

// Words go on among the pictures being browsed. A picture's look-alikes are from any time and place.
export function create(reference, folder = at.folder) {
  const filters = !reference && { when: { after: at.after || null, before: at.before || null }, place: at.place };
  return ask("api/dialogues", { headers, json: { reference, folder, ...filters } });
}

export const act = (action, to) => change(async () => post(state.view ?? (await create(null)), action), to);

export const readAgain = () => change(() => read(addressOf(state.view)));

function leaveGoneDialogue(error) {
  toast(error.message);
  state.view = null;
  keep({ left: null });
  go({ ...addressOf(null), tab: "search", large: "" }, { replace: true });
}

// Reads the step that is shown again, unless the person does something meanwhile.
// Returns whether the page is now up to date.
export async function catchUp() {
  const { view, gestures } = state;
  if (!view || line.waiting) return !line.waiting;
  const [fresh, error] = await outcome(() => read(addressOf(view)));
  if (gestures !== state.gestures || (error && !GONE.includes(error.status))) return false;
  if (error) leaveGoneDialogue(error);
  else if (JSON.stringify(fresh) !== JSON.stringify(view)) {
    state.view = fresh;
    writeAddress(addressOf(fresh), { replace: true });
    state.render();
  }
  return true;
}

// Back and Forward within a dialogue are logged, as a click in the trail is, so Undo follows them.
function dialogueAtAddress() {
  const { view } = state;
  if (!at.d) return null;
  if (view?.id === at.d && at.step) return String(view.step) === at.step ? read(addressOf(view)) : post(view, { do: "go", number: Number(at.step) });
  return read(at).catch((error) => (error.status === 400 ? read({ d: at.d, v: at.v }) : Promise.reject(error)));
}

export function followAddress(onread = () => {}) {
  dropPending();
  const queue = line;
  queue.waiting += 1;
  return (queue.last = arrive(lastScroll(), async () => {
    try {
      const view = await dialogueAtAddress();
      if (queue !== line) return;
      state.view = view;
      writeAddress(addressOf(view), { replace: true });
    } catch (error) {
      if (queue === line) (GONE.includes(error.status) ? leaveGoneDialogue(error) : toast(error.message));
    } finally {
      queue.waiting -= 1;
      onread();
    }
  }));
}

// The tab on which a new sentence or reference shows its results.
const resultsTab = () => ({ tab: at.tab === "compare" && state.view?.pins.length ? "compare" : "search" });

// The box empties at once, as in a chat. A sentence that fails comes back to it.
export async function say(text, { reword = false } = {}) {
  const { rewording } = own;
  keepAndRender({ draft: "", rewording: null });
  if (await act({ do: reword ? "reword" : "say", text }, resultsTab())) return;
  if (!own.draft) keepAndRender({ draft: text, rewording });
}

// A draft stays, since it may be meant for this picture.
function goOnFrom(request) {
  $("sentence").focus({ preventScroll: true });
  return change(request, resultsTab());
}

export function pick(id) {
  const seen = state.view; // The grid that was clicked, whatever arrives before this is sent.
  return goOnFrom(() => (seen ? post({ ...seen, id: state.view.id }, { do: "pick", text: id }) : create(id)));
}

export function upload(file) {
  const most = state.info.upload_bytes;
  if (file.size > most) return toast(`That file is over the limit of ${most / 1e6} MB. Use a smaller one.`);
  return goOnFrom(() => {
    const { id: dialogue, step, version } = state.view ?? {};
    return ask(`api/uploads${query({ dialogue, step, version, beside: at.beside })}`, { headers, method: "POST", body: file });
  });
}

export function startOver() {
  dropPending();
  keep({ draft: "", left: state.view ? addressOf(state.view) : own.left });
  state.view = null;
  go({ d: "", step: "", v: "", tab: "search", beside: "", reveal: "", writing: "" });
  $("sentence").focus({ preventScroll: true });
}

export const pinAndCompare = (action, start) =>
  change(async () => post(state.view ?? (await create(start)), action), { tab: "compare", writing: "" });

export const pinAround = (id) => pinAndCompare({ do: "around", text: id }, id);
