// The search page: draws it from the state, listens to the whole window, and starts it.
//
// Each folder imports only from those above it in this list, and from ../common:
//   host/     the way to the server, and the browser's address and history
//   model/    the state, and the actions that change it
//   widgets/  parts that several panels or tabs draw
//   panels/   the parts around the content, such as the menu and the sentence box
//   tabs/     the content, and the enlarged view over it

import { $, fill, fillOrHide, h } from "../common/dom.js";
import { ignoreDoubleClicks, renderAndKeepFocus } from "../common/focus.js";
import { address, listenToHistory } from "./host/address.js";
import * as server from "./host/server.js";
import { followAddress, upload, wordsField } from "./model/dialogue.js";
import { listenToScrolling } from "./model/navigation.js";
import { loadShortlist } from "./model/stars.js";
import { hasPins, hooks, state, updateSession, whileBusy } from "./model/state.js";
import { goalRow, scrollToLatestChip } from "./panels/chips.js";
import { loadMenu, renderMenu } from "./panels/menu.js";
import { renderPinBar } from "./panels/pin-bar.js";
import { listenToSentenceBox, renderSentenceBox } from "./panels/sentence-box.js";
import { listenToSidePanel, renderSidePanel } from "./panels/side.js";
import { renderSuggestions } from "./panels/suggestions.js";
import { checkCollection, followRenames } from "./polling.js";
import { browseTab } from "./tabs/browse.js";
import { compareHeading, compareReasons, compareTab, fitComparedPictures } from "./tabs/compare.js";
import { renderEnlarged } from "./tabs/enlarged.js";
import { resultsTab } from "./tabs/results.js";
import { resetShortlistTab, shortlistTab } from "./tabs/shortlist.js";
import { subsetsTab } from "./tabs/subsets.js";
import { composerLine } from "./widgets/composers.js";
import { revealPanel } from "./widgets/dataset.js";
import { filterTally, loadFilterChoices } from "./widgets/filters.js";
import { learningOffer, resultsAwaitCloserLook } from "./widgets/learning.js";
import { listenForMarks, renderMarks } from "./widgets/marks.js";
import { moveWithArrowKeys } from "./widgets/tiles.js";

// What stands between the sentence box and the results.
function hints(view, isComparing) {
  return [
    isComparing && compareHeading(),
    goalRow(view),
    composerLine(),
    isComparing && compareReasons(),
    filterTally(view.filters),
    view.notices.map((text) => h("p.banner.warm", {}, text)),
    resultsAwaitCloserLook() && learningOffer(),
    !isComparing && revealPanel(),
  ];
}

function tabContent() {
  if (address.tab === "compare") return compareTab();
  if (address.tab === "subsets") return subsetsTab();
  if (address.tab === "shortlist") return shortlistTab();
  return state.view ? resultsTab() : browseTab();
}

function renderPage() {
  const { view } = state;
  const { tab } = address;
  const isComparing = tab === "compare" && hasPins();
  // A list never has the side panel, so that starting a dialogue does not reflow it.
  const isListTab = tab === "subsets" || tab === "shortlist";
  if (tab !== "shortlist") resetShortlistTab();
  document.body.classList.toggle("comparing", isComparing);
  $("frame").classList.toggle("fresh", !view || isListTab);
  $("status").classList.toggle("at-start", !view && tab === "search");
  $("hero").hidden = tab !== "search";
  renderMenu();
  renderSentenceBox({ isListTab });
  renderSidePanel();
  renderPinBar();
  fillOrHide($("hints"), view && !isListTab && hints(view, isComparing));
  scrollToLatestChip();
  renderSuggestions(tab === "search" ? view : null);
  fill($("content"), tabContent());
  fitComparedPictures();
  renderMarks();
}

function render() {
  // While the page is half drawn it is shorter, and the browser would scroll to fit.
  const scrollTop = scrollY;
  renderAndKeepFocus(renderPage, $("content"));
  if (scrollY !== scrollTop) scrollTo(0, scrollTop);
  renderEnlarged();
}

function uploadFirstFile(event, files) {
  if (files.length === 0) return;
  event.preventDefault();
  upload(files[0]);
}

function listenForFiles() {
  document.onpaste = (event) => uploadFirstFile(event, event.clipboardData.files);
  document.ondrop = (event) => uploadFirstFile(event, event.dataTransfer.files);
  document.ondragover = (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  };
}

function handleKey(event) {
  if (event.key === "/" && !event.target.matches("input, select")) {
    event.preventDefault();
    wordsField().focus();
  } else {
    moveWithArrowKeys(event);
  }
}

function followHistory() {
  for (const dialog of document.querySelectorAll("dialog.sheet, dialog.pointing")) dialog.close();
  if (!address.large) renderEnlarged();
  followAddress();
}

function listen() {
  document.onkeydown = handleKey;
  addEventListener("focus", loadShortlist); // Another tab may have starred something.
  addEventListener("resize", fitComparedPictures);
  ignoreDoubleClicks();
  listenForFiles();
  listenForMarks();
  listenToHistory({ onArrival: followHistory, onSkip: (arrival) => whileBusy(() => arrival) });
  listenToScrolling();
  listenToSentenceBox();
  listenToSidePanel();
}

async function startPage() {
  try {
    state.collection = await server.describeCollection();
  } catch (error) {
    fill($("content"), h("p.banner.bad", {}, error.message));
    return;
  }
  const typedWhileLoading = $("sentence").value;
  if (typedWhileLoading) updateSession({ draft: typedWhileLoading });
  hooks.renderEnlarged = renderEnlarged;
  hooks.checkCollection = checkCollection;
  listen();
  const otherRequests = Promise.all([loadShortlist(), loadFilterChoices(), loadMenu()]);
  checkCollection();
  // A render before the dialogue has been read would show the start page in its place.
  await followAddress(() => {
    hooks.render = render;
  });
  await otherRequests;
  render();
  await followRenames(); // What this tab remembered may be from before a rename.
}

await whileBusy(startPage);
