// Reads and changes the dialogue: first the queue of requests, then the person's actions.

import { $, toast, toastError } from "../../common/dom.js";
import { address, writeAddress } from "../host/address.js";
import * as server from "../host/server.js";
import { lastScroll, navigate, showPage } from "./navigation.js";
import {
  hasPins,
  hooks,
  session,
  state,
  updateSession,
  updateSessionAndRender,
  whileBusy,
} from "./state.js";

const BAD_REQUEST = 400;
const CHANGED_ELSEWHERE = 409;

const isGone = (error) => error.status === 404 || error.status === 410;
const addressOf = (view) => ({ d: view?.id, step: view?.step, v: view?.version });

// These three return the new view without showing it. Call them inside `changeView`.

export function send(view, command) {
  return server.sendCommand(view, command, address.beside);
}

function read(position) {
  return server.readDialogue(position, address.beside);
}

// A search by words keeps the filters of the browsed pictures.
// A picture's look-alikes may be from any time and place.
export function start(reference, folder = address.folder) {
  const filters = reference ? {} : browsedFilters();
  return server.startDialogue({ reference, folder, ...filters });
}

export function browsedFilters() {
  const when = { after: address.after || null, before: address.before || null };
  return { when, place: address.place };
}

// The queue

function newQueue() {
  const queue = { lastTask: Promise.resolve(), length: 0 };
  queue.abandoned = new Promise((resolve) => {
    queue.abandon = () => resolve(false);
  });
  return queue;
}

let currentQueue = newQueue();

// Drops the replies that are still on their way, which are for a page that has been left.
function abandonQueue() {
  currentQueue.abandon();
  currentQueue = newQueue();
  state.isWaiting = false;
  state.actionCount += 1;
}

// Undo may be a button or a sentence such as "go back". Either leaves something to redo.
function hasUndone(oldView, newView) {
  return newView.id === oldView?.id && newView.step !== oldView.step && newView.can_redo;
}

// Queues `request`, which returns a view, and shows that view. Returns whether it was shown.
// `destination` holds other changes to the address.
//
// Requests go one at a time, so a quick Enter after a click is asked of the picked picture.
// If one fails, those behind it are dropped: they were meant for a view that never came.
export function changeView(request, destination = {}, { isRedo = false } = {}) {
  const queue = currentQueue;
  state.actionCount += 1;
  state.isWaiting = true;
  queue.length += 1;

  async function task() {
    if (queue !== currentQueue) return false;
    let view;
    try {
      view = await request();
    } catch (error) {
      if (queue === currentQueue) recoverFrom(error);
      return false;
    }
    if (queue !== currentQueue) return false;
    queue.length -= 1;
    state.isWaiting = queue.length > 0;
    const isUndo = !isRedo && hasUndone(state.view, view);
    state.view = view;
    navigate({ ...addressOf(view), ...destination }, { isUndo });
    return true;
  }

  queue.lastTask = queue.lastTask.then(task);
  return whileBusy(() => Promise.race([queue.lastTask, queue.abandoned]));
}

function recoverFrom(error) {
  abandonQueue();
  toastError(error);
  hooks.render();
  if (error.status === CHANGED_ELSEWHERE) changeView(() => read({ id: state.view.id }));
  if (isGone(error)) refreshView();
}

function leaveGoneDialogue(error) {
  toastError(error);
  state.view = null;
  updateSession({ left: null });
  navigate({ ...addressOf(null), tab: "search", large: "" }, { replace: true });
}

// Reads the shown step again in the background, unless the person does something meanwhile.
// Returns whether the page is now up to date.
export async function refreshView() {
  const { view, actionCount } = state;
  if (currentQueue.length > 0) return false;
  if (!view) return true;
  let freshView;
  try {
    freshView = await read(view);
  } catch (error) {
    if (actionCount !== state.actionCount || !isGone(error)) return false;
    leaveGoneDialogue(error);
    return true;
  }
  if (actionCount !== state.actionCount) return false;
  if (JSON.stringify(freshView) !== JSON.stringify(view)) {
    state.view = freshView;
    writeAddress(addressOf(freshView), { replace: true });
    hooks.render();
  }
  return true;
}

async function viewAtAddress() {
  const { view } = state;
  const { d: id, step, v: version } = address;
  if (!id) return null;
  if (view?.id === id && step) {
    if (String(view.step) === step) return read(view);
    // Back and Forward within a dialogue are logged, like a click in the trail, so Undo follows them.
    return send(view, { do: "go", number: Number(step) });
  }
  try {
    return await read({ id, step, version });
  } catch (error) {
    if (error.status !== BAD_REQUEST) throw error;
    return read({ id, version }); // The link names a step that the dialogue does not have.
  }
}

// Shows the dialogue that the address names. `onRead` is called just before it is drawn.
export function followAddress(onRead = () => {}) {
  abandonQueue();
  const queue = currentQueue;
  queue.length += 1;

  async function prepare() {
    try {
      const view = await viewAtAddress();
      if (queue !== currentQueue) return;
      state.view = view;
      writeAddress(addressOf(view), { replace: true });
    } catch (error) {
      if (queue !== currentQueue) return;
      if (isGone(error)) leaveGoneDialogue(error);
      else toastError(error);
    } finally {
      queue.length -= 1;
      onRead();
    }
  }

  queue.lastTask = showPage({ scrollTop: lastScroll(), prepare });
  return queue.lastTask;
}

// The person's actions

// Sends a command from the view that is shown when its turn comes. With none, it starts a dialogue.
export function act(command, destination) {
  return changeView(async () => send(state.view ?? (await start(null)), command), destination);
}

// Sends a command from the step at which `seenView` was drawn, whatever has arrived since.
// The id is the current one, because a first change to someone else's dialogue makes a copy.
export function sendFrom(seenView, command) {
  return send({ ...seenView, id: state.view.id }, command);
}

export const changeSettings = (settings, destination) => act({ do: "set", settings }, destination);
export const goToStep = (step) => act({ do: "go", number: step });
export const like = (id) => act({ do: "like", text: id });
export const readAgain = () => changeView(() => read(state.view));

// An impatient click may be queued behind the one that reached the end, so these check again.
export function undo() {
  return changeView(() => (state.view.can_undo ? send(state.view, { do: "undo" }) : state.view));
}

export function redo() {
  const request = () => (state.view.can_redo ? send(state.view, { do: "redo" }) : state.view);
  return changeView(request, {}, { isRedo: true });
}

// The tab on which a new sentence or reference shows its results.
function resultsTab() {
  return { tab: address.tab === "compare" && hasPins() ? "compare" : "search" };
}

// While a pair is being written, the next words are meant for its field and not for a search.
export function wordsField() {
  return $("pair-sentence") ?? $("sentence");
}

// The box empties at once, as in a chat. A sentence that fails comes back to it.
export async function say(text, { reword = false } = {}) {
  const { rewording } = session;
  updateSessionAndRender({ draft: "", rewording: null });
  const isShown = await act({ do: reword ? "reword" : "say", text }, resultsTab());
  if (!isShown && !session.draft) updateSessionAndRender({ draft: text, rewording });
}

// The draft stays, since it may be meant for the new reference.
function changeReference(request) {
  wordsField().focus({ preventScroll: true });
  return changeView(request, resultsTab());
}

export function pick(id) {
  const seenView = state.view;
  if (!seenView) return changeReference(() => start(id));
  return changeReference(() => sendFrom(seenView, { do: "pick", text: id }));
}

export function upload(file) {
  const limit = state.collection.upload_bytes;
  if (file.size > limit) {
    toast(`That file is over the limit of ${limit / 1e6} MB. Use a smaller one.`);
    return;
  }
  changeReference(() => server.uploadReference(file, state.view, address.beside));
}

// Sends a command that pins pictures. With no dialogue, one starts from `firstReference`.
export function pinAndCompare(command, firstReference) {
  const request = async () => send(state.view ?? (await start(firstReference)), command);
  return changeView(request, { tab: "compare", writing: "" });
}

// An upload has no id in the collection. With none, the server takes the current reference.
export function pinLookAlikes({ id, upload }) {
  return pinAndCompare({ do: "around", text: upload ? "" : id }, id);
}

export function startOver() {
  abandonQueue();
  updateSession({ draft: "", left: state.view ? addressOf(state.view) : session.left });
  state.view = null;
  navigate({ d: "", step: "", v: "", tab: "search", beside: "", reveal: "", writing: "" });
  $("sentence").focus({ preventScroll: true });
}

export function returnToLastDialogue() {
  return changeView(() => read({ id: session.left.d, version: session.left.v }));
}

// Rewording puts the last sentence back in the box. What is sent then takes its place.

const currentStepKey = () => `${state.view.id} ${state.view.step}`;

export function canReword() {
  return Boolean(state.view?.sentence);
}

// Rewording ends by itself when the dialogue moves on, so that no other sentence is replaced.
export function isRewording() {
  return canReword() && session.rewording === currentStepKey();
}

export function startRewording() {
  updateSessionAndRender({ rewording: currentStepKey(), draft: state.view.sentence });
  const box = $("sentence");
  box.focus();
  box.setSelectionRange(box.value.length, box.value.length);
}

export function stopRewording() {
  updateSessionAndRender({ rewording: null, draft: "" });
  $("sentence").focus();
}
