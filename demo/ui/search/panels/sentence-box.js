// The sentence box: typing, completions, previews, and the buttons that upload and filter.

import { $, button, fill, fillOrHide, h, icon, toast } from "../../common/dom.js";
import * as server from "../host/server.js";
import {
  browsedFilters,
  canReword,
  changeSettings,
  isRewording,
  say,
  startRewording,
  stopRewording,
  upload,
} from "../model/dialogue.js";
import { filterBrowsedPictures } from "../model/navigation.js";
import { currentComposer, hasPins, session, state, updateSession } from "../model/state.js";
import { canFilter, openFilterDialog } from "../widgets/filters.js";
import { labelIcon } from "../widgets/small-parts.js";

const TYPING_PAUSE_MS = 150;

function placeholder() {
  const { view } = state;
  if (view?.wanted) return "Add or correct";
  if (view?.reference) return "What should differ?";
  return currentComposer().words_alone ? "Describe a picture" : "Pick a picture below to begin";
}

function renderDraft() {
  const box = $("sentence");
  if (box.value !== session.draft) box.value = session.draft; // Setting it moves the caret.
  box.placeholder = placeholder();
  const rewordingNote = isRewording() && [
    h("span.fine", {}, "This replaces your last sentence."),
    button("Cancel", stopRewording),
  ];
  fillOrHide($("rewording"), rewordingNote);
}

export function renderSentenceBox({ isListTab }) {
  renderDraft();
  const takesUploads = currentComposer().uploads;
  $("upload-button").disabled = !takesUploads;
  $("camera-button").disabled = !takesUploads;
  $("filter-button").hidden = !canFilter() || isListTab || hasPins();
}

function submit(event) {
  event.preventDefault();
  const text = $("sentence").value;
  if (text.trim()) {
    say(text, { reword: isRewording() });
    return;
  }
  updateSession({ draft: "", rewording: null });
  renderDraft();
  toast(
    state.view
      ? "Type what should differ, or tap a suggestion."
      : "Describe a picture, or pick one below.",
  );
}

function handleKey(event) {
  if (event.isComposing || handleCompletionKey(event)) return;
  if (event.key === "ArrowUp" && !session.draft && canReword()) {
    event.preventDefault();
    startRewording();
  } else if (event.key === "Escape" && isRewording()) {
    stopRewording();
  } else if (event.key === "ArrowDown") {
    event.preventDefault();
    $("content").querySelector(".pick")?.focus();
  }
}

function openFilters() {
  if (state.view) openFilterDialog(state.view.filters, changeSettings);
  else openFilterDialog(browsedFilters(), filterBrowsedPictures);
}

// `name` is the id of a hidden file input, and also its button's icon.
function connectFileButton(name) {
  const input = $(name);
  const fileButton = $(`${name}-button`);
  fill(fileButton, icon(name));
  fileButton.onclick = () => input.click();
  input.onchange = () => {
    if (input.files[0]) upload(input.files[0]);
    input.value = "";
  };
}

export function listenToSentenceBox() {
  const box = $("sentence");
  $("submit").prepend(icon("search"));
  $("ask").onsubmit = submit;
  box.oninput = () => updateSession({ draft: box.value });
  box.onkeydown = handleKey;
  box.addEventListener("input", schedulePreview);
  connectFileButton("upload");
  connectFileButton("camera");
  fill($("filter-button"), icon("calendar"));
  $("filter-button").onclick = openFilters;
  if (state.collection.dates_and_places) listenForCompletions();
}

// Completions: people, albums and places that finish what is typed. The box keeps the focus.

const NONE = -1;
let completions = [];
let activePlace = NONE;
let latestLookUp = 0;

function completionRow(completion, place) {
  const attributes = {
    id: `completion-${place}`,
    role: "option",
    "aria-selected": String(place === activePlace),
    onclick: () => acceptCompletion(completion),
  };
  return h(
    "li.row",
    attributes,
    labelIcon(completion.kind),
    h("span", {}, completion.name),
    h("span.fine", {}, completion.kind),
  );
}

function showCompletions(list, place = NONE) {
  completions = list;
  activePlace = place;
  fillOrHide($("completions"), completions.map(completionRow));
  $("sentence").ariaExpanded = String(completions.length > 0);
  $("sentence").setAttribute("aria-activedescendant", place === NONE ? "" : `completion-${place}`);
}

function closeCompletions() {
  latestLookUp += 1;
  showCompletions([]);
}

function acceptCompletion({ sentence }) {
  $("sentence").value = sentence;
  $("sentence").dispatchEvent(new Event("input"));
  $("ask").requestSubmit();
}

async function lookUpCompletions() {
  latestLookUp += 1;
  const lookUp = latestLookUp;
  const text = $("sentence").value;
  const found = text.trim() ? await server.listCompletions(text).catch(() => []) : [];
  if (lookUp === latestLookUp) showCompletions(found);
}

// Returns whether the key was meant for the list of completions.
function handleCompletionKey(event) {
  const count = completions.length;
  if (count === 0) return false;
  if (event.key === "ArrowDown") showCompletions(completions, (activePlace + 1) % count);
  else if (event.key === "ArrowUp")
    showCompletions(completions, activePlace > 0 ? activePlace - 1 : count - 1);
  else if (event.key === "Enter" && activePlace !== NONE)
    acceptCompletion(completions[activePlace]);
  else if (event.key === "Escape") closeCompletions();
  else return false;
  event.preventDefault();
  return true;
}

function listenForCompletions() {
  const box = $("sentence");
  box.ariaAutoComplete = "list";
  box.setAttribute("aria-controls", "completions");
  box.addEventListener("input", lookUpCompletions);
  box.onblur = closeCompletions;
  $("ask").addEventListener("submit", closeCompletions);
  $("completions").onmousedown = (event) => event.preventDefault();
}

// Previews: in a pause in typing, the server prepares for the sentence so far, and the browser
// fetches the pictures that it would show. None of it is stored or shown.

const preview = {
  timer: null,
  isUnderWay: false,
  lastKey: null,
  images: [], // Held, so that the browser keeps them decoded.
};

function preload(picture) {
  const image = new Image();
  image.src = server.thumbnailAddress(picture);
  image.decode().catch(() => {});
  return image;
}

async function previewDraft() {
  preview.timer = null;
  const { view } = state;
  const text = $("sentence").value.trim();
  const key = JSON.stringify([view?.id, view?.step, view?.version, text, isRewording()]);
  if (preview.isUnderWay || state.isWaiting || !text || key === preview.lastKey) return;
  preview.isUnderWay = true;
  preview.lastKey = key;
  const pictures = await server.previewSentence(view, text, isRewording()).catch(() => []);
  preview.isUnderWay = false;
  if ($("sentence").value.trim() === text) preview.images = pictures.map(preload);
  else if (!preview.timer) previewDraft();
}

function schedulePreview() {
  clearTimeout(preview.timer);
  preview.timer = setTimeout(previewDraft, TYPING_PAUSE_MS);
}
