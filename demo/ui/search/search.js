// The Search page: draws its parts from the state, and listens for typing, pasting and dropping.

import { at, listenToHistory } from "./address.js";
import { browsedFilters, browsePage, filterBrowsed } from "./browse.js";
import { filterDialogue, goalRow, revealLatestChip } from "./chips.js";
import { compareHeading, comparePage } from "./compare.js";
import { listenForCompletions } from "./completions.js";
import { revealPanel } from "./dataset.js";
import { followAddress, say, upload } from "./dialogue.js";
import { $, fill, fillOrHide, h, icon, toast } from "../common/dom.js";
import { listenForDrafts } from "./drafts.js";
import { renderEnlarged } from "./enlarged.js";
import { canFilter, filterTally, loadChoices, openFilters } from "./filters.js";
import { ignoreDoubleClicks, keepingFocus } from "../common/focus.js";
import { resultsPage } from "./hits.js";
import { learningOffer } from "./learn-offer.js";
import { loadMenu, renderMenu } from "./menu.js";
import { ask } from "../common/net.js";
import { pinBar } from "./pin-bar.js";
import { canReword, isRewording, rewordingNote, startRewording, stopRewording } from "./rewording.js";
import { leaveShortlist, shortlistPage } from "./shortlist.js";
import { listenToSettings, ranksWhilePaused, renderSide } from "./side.js";
import { readShortlist } from "./stars.js";
import { currentComposer, keep, own, state, whileBusy } from "./state.js";
import { subsetsPage } from "./subsets.js";
import { renderSuggestions } from "./suggestions.js";
import { moveWithArrows } from "./tiles.js";
import { watchProgress } from "./watch.js";

function placeholder() {
  const { view } = state;
  if (view?.wanted) return "Add or correct";
  if (view?.reference) return "What should differ?";
  return currentComposer().words_alone ? "Describe a picture" : "Pick a picture below to begin";
}

function renderBox() {
  const box = $("sentence");
  const composer = currentComposer();
  if (box.value !== own.draft) box.value = own.draft; // Setting it moves the caret.
  box.placeholder = placeholder();
  fillOrHide($("rewording"), rewordingNote());
  $("upload-button").disabled = $("camera-button").disabled = !composer.uploads;
}

function render() {
  const [{ view }, { tab }] = [state, at];
  const comparing = tab === "compare" && view?.pins.length > 0;
  // A list never has the side panel, so that starting a dialogue does not reflow it.
  const isList = tab === "subsets" || tab === "shortlist";
  $("frame").classList.toggle("fresh", !view || isList);
  $("filter-button").hidden = !canFilter() || isList || view?.pins.length > 0;
  if (tab !== "shortlist") leaveShortlist();
  document.body.classList.toggle("comparing", comparing);
  $("status").classList.toggle("at-start", !view && tab === "search");
  $("hero").hidden = tab !== "search";
  renderMenu();
  renderBox();
  renderSide();
  fillOrHide($("pin-bar"), pinBar());
  fillOrHide($("hints"), view && !isList && [
    comparing && compareHeading(), goalRow(view), filterTally(view.filters),
    view.notices.map((text) => h("p.banner.warm", {}, text)), ranksWhilePaused() && learningOffer(), !comparing && revealPanel(),
  ]);
  revealLatestChip();
  renderSuggestions(tab === "search" ? view : null);
  const page = { compare: comparePage, subsets: subsetsPage, shortlist: shortlistPage }[tab] ?? (view ? resultsPage : browsePage);
  fill($("content"), page());
}

function submit(event) {
  event.preventDefault();
  const text = $("sentence").value;
  if (text.trim()) return say(text, { reword: isRewording() });
  keep({ draft: "", rewording: null });
  renderBox();
  toast(!state.view ? "Describe a picture, or pick one below." : "Type what should differ, or tap a suggestion.");
}

function listen() {
  $("submit").prepend(icon("search"));
  $("ask").onsubmit = submit;
  $("sentence").oninput = ({ target }) => keep({ draft: target.value });
  for (const name of ["upload", "camera"]) {
    fill($(`${name}-button`), icon(name)).onclick = () => $(name).click();
    $(name).onchange = ({ target }) => {
      if (target.files[0]) upload(target.files[0]);
      target.value = "";
    };
  }
  fill($("filter-button"), icon("calendar")).onclick = () =>
    (state.view ? openFilters(state.view.filters, filterDialogue) : openFilters(browsedFilters(), filterBrowsed));
  addEventListener("focus", () => readShortlist()); // Another tab may have starred something.
  const take = (event, files) => {
    if (!files.length) return;
    event.preventDefault();
    upload(files[0]);
  };
  document.onpaste = (event) => take(event, event.clipboardData.files);
  document.ondrop = (event) => take(event, event.dataTransfer.files);
  document.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  document.onkeydown = (event) => {
    const isInBox = event.target === $("sentence") && !event.isComposing;
    if (isInBox && event.key === "ArrowUp" && !own.draft && canReword()) {
      event.preventDefault();
      startRewording();
    } else if (isInBox && event.key === "Escape" && isRewording()) {
      stopRewording();
    } else if (isInBox && event.key === "ArrowDown") {
      event.preventDefault();
      $("content").querySelector(".pick")?.focus();
    } else if (event.key === "/" && !event.target.matches("input, select")) {
      event.preventDefault();
      $("sentence").focus();
    } else moveWithArrows(event);
  };
  ignoreDoubleClicks();
  listenToHistory(() => {
    for (const dialog of document.querySelectorAll("dialog.sheet, dialog.pointing")) dialog.close();
    if (!at.large) renderEnlarged();
    followAddress();
  });
  listenToSettings();
  listenForCompletions();
  listenForDrafts();
}

await whileBusy(async () => {
  try {
    state.info = await ask("api/collection");
  } catch (error) {
    return fill($("content"), h("p.banner.bad", {}, error.message));
  }
  if ($("sentence").value) keep({ draft: $("sentence").value }); // Typed while the page was loading.
  let isReady = false; // Drawing before then would show the start page in place of a dialogue.
  state.render = () => {
    if (!isReady) return;
    keepingFocus(render, $("content"));
    renderEnlarged();
  };
  state.watchProgress = watchProgress;
  listen();
  const others = Promise.all([readShortlist(), loadChoices(), loadMenu()]);
  watchProgress();
  await followAddress(() => (isReady = true));
  await others;
  state.render();
});
