// The Search page: puts its parts together, and listens for typing, pasting and dropping.

import { browse, browsePage, filterBrowsed, firstPageIsShort, isOnFirstPage } from "./browse.js";
import { compareHeading, comparePage } from "./compare.js";
import { offerHints } from "./dataset.js";
import { $, button, counted, fill, fillOrHide, h, icon, toast } from "../common/dom.js";
import { canFilter, filterTally, loadChoices, openFilters } from "./filters.js";
import { ignoreDoubleClicks, keepingFocus } from "../common/focus.js";
import { chipsInForce, filterDialogue, resultsPage } from "./hits.js";
import { followLearning, learningOffer, learningState } from "./learn-offer.js";
import { ask, latest } from "../common/net.js";
import { leaveShortlist, shortlistPage } from "./shortlist.js";
import { listenToSettings, ranksWhilePaused, renderSide } from "./side.js";
import { changeShortlist, shortlist } from "./stars.js";
import { act, catchUp, currentComposer, dropPending, pinAndCompare, read, showTab, showingSentence, state, upload } from "./state.js";
import { renderStatus } from "./status.js";
import { forgetSubsets, subsetsPage } from "./subsets.js";
import { renderSuggestions } from "./suggestions.js";
import { moveWithArrows, thumbnail } from "./tiles.js";

const CATCH_UP_MS = 3000; // While indexing, results that moved more often could not be clicked.
const IDLE_MS = 2000; // How soon a photo that was copied in shows.
const tabs = document.querySelectorAll("[data-tab]");
const describeCollection = latest(() => ask("api/collection"));
let watchTimer;
let behind = false; // Whether the collection has changed since the results were ranked.
let caughtUpAt = 0;

async function pinChosen() {
  const ids = [...state.chosen.keys()];
  if (await pinAndCompare({ do: "pin", ids }, null)) {
    for (const id of ids) state.chosen.delete(id);
    state.render();
  }
}

function pinBar() {
  const strip = (pictures) => h("span.row.pinned-strip", {}, pictures.slice(0, 8).map((each) => thumbnail(each, "")));
  const [chosen, pins] = [[...state.chosen.values()], state.view?.pins ?? []];
  const clear = () => {
    state.chosen.clear();
    state.render();
  };
  if (chosen.length) {
    return [h("strong", {}, `${chosen.length} chosen`), strip(chosen),
      h("span.row.push", {}, button("Clear", clear), button("Pin these", pinChosen, "small.primary"))];
  }
  const unpin = async () => (await act({ do: "unpin" })) && showTab("search");
  return pins.length > 0 && [icon("pin"), h("strong", {}, `Pinned to ${counted(pins.length, "picture")}`), strip(pins),
    h("span.row.push", {}, state.tab !== "compare" && button("Compare", () => showTab("compare")), button("Unpin", unpin))];
}

function render() {
  const { view, tab, info } = state;
  const comparing = tab === "compare" && view?.pins.length > 0;
  const composer = currentComposer();
  // A list never has the side panel, so that starting a dialogue does not reflow it.
  const isList = tab === "subsets" || tab === "shortlist";
  $("frame").classList.toggle("fresh", !view || isList);
  $("filter-button").hidden = !canFilter() || isList || view?.pins.length > 0;
  $("star-count").textContent = shortlist.tiles.length || "";
  if (tab !== "shortlist") leaveShortlist();
  document.body.classList.toggle("comparing", comparing);
  $("status").classList.toggle("at-start", !view && tab === "search");
  $("hero").hidden = tab !== "search";
  $("sentence").placeholder = view?.tapped ? "What else?" : view?.reference ? "What should differ?"
    : composer.words_alone ? "Describe a picture" : "Pick a picture below to begin";
  $("upload-button").disabled = $("camera-button").disabled = !composer.uploads;
  for (const each of tabs) {
    each.ariaCurrent = each.dataset.tab === tab ? "page" : null;
    each.hidden = each.dataset.tab === "subsets" && !info.subsets;
  }
  renderSide();
  fillOrHide($("pin-bar"), pinBar());
  fillOrHide($("hints"), view && !isList &&
    [chipsInForce(view), filterTally(view.filters), view.notices.map((text) => h("p.banner.warm", {}, text)), ranksWhilePaused() && learningOffer(),
      comparing && compareHeading(), offerHints()]);
  renderSuggestions(tab === "search" ? view : null);
  const page = { compare: comparePage, subsets: subsetsPage, shortlist: shortlistPage }[tab] ?? (view ? resultsPage : browsePage);
  fill($("content"), page());
}

state.render = () => keepingFocus(render, $("content"));

async function watchProgress() {
  clearTimeout(watchTimer);
  const before = state.info;
  const info = (state.info = await describeCollection().catch(() => before));
  renderStatus(info);
  const finished = Boolean(before.progress) && !info.progress;
  if (info.revision !== before.revision || finished) {
    behind = true;
    if (firstPageIsShort() || (!info.progress && isOnFirstPage())) browse(state.folder);
    if (!info.progress) forgetSubsets();
    if (!info.progress) Promise.all([loadChoices(), changeShortlist()]).then(state.render);
  }
  if (learningState(info) !== learningState(before)) {
    behind = true;
    state.render();
  }
  followLearning(before, info);
  const due = !info.progress || !state.view?.results.length || Date.now() - caughtUpAt > CATCH_UP_MS;
  if (behind && due && state.view && (await catchUp())) [behind, caughtUpAt] = [false, Date.now()];
  const atWork = info.progress || info.training || (behind && state.view);
  clearTimeout(watchTimer);
  watchTimer = setTimeout(watchProgress, atWork ? 1000 : info.public || document.hidden ? 5 * IDLE_MS : IDLE_MS);
}

state.watchProgress = watchProgress;

async function followAddress() {
  const parameters = new URLSearchParams(location.search);
  const [id, tab] = [parameters.get("d") ?? undefined, parameters.get("tab") ?? "search"];
  state.beside = parameters.get("beside") ?? "";
  if (id === state.view?.id && $("frame").ariaBusy === "false") return showTab(tab, { record: false });
  dropPending();
  await showingSentence(async () => {
    const view = id ? await read(id) : null;
    state.tab = tab;
    return view;
  });
  showTab(state.tab, { record: false });
}

function listen() {
  $("submit").prepend(icon("search"));
  $("star-count").before(icon("star"));
  $("ask").onsubmit = (event) => {
    event.preventDefault();
    const text = $("sentence").value;
    if (!text.trim() && !state.view && $("frame").ariaBusy !== "true") return toast("Describe a picture, or pick one below.");
    if (state.tab !== "compare" || !state.view?.pins.length) state.tab = "search";
    act({ do: "say", text }).then(() => scrollTo(0, 0));
  };
  for (const name of ["upload", "camera"]) {
    fill($(`${name}-button`), icon(name)).onclick = () => $(name).click();
    $(name).onchange = ({ target }) => {
      if (target.files[0]) upload(target.files[0]);
      target.value = "";
    };
  }
  fill($("filter-button"), icon("calendar")).onclick = () =>
    (state.view ? openFilters(state.view.filters, filterDialogue) : openFilters(state.filters, filterBrowsed));
  addEventListener("focus", () => changeShortlist()); // Another tab may have starred something.
  const take = (event, files) => {
    if (!files.length) return;
    event.preventDefault();
    upload(files[0]);
  };
  document.onpaste = (event) => take(event, event.clipboardData.files);
  document.ondrop = (event) => take(event, event.dataTransfer.files);
  document.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  document.onkeydown = (event) => {
    if (event.target === $("sentence") && event.key === "ArrowDown") {
      event.preventDefault();
      $("content").querySelector(".pick")?.focus();
    } else if (event.key === "/" && !event.target.matches("input, select")) {
      event.preventDefault();
      $("sentence").focus();
    } else moveWithArrows(event);
  };
  for (const each of tabs) each.onclick = () => {
    if (each.dataset.tab === "shortlist") changeShortlist();
    showTab(each.dataset.tab);
  };
  ignoreDoubleClicks();
  history.scrollRestoration = "manual";
  addEventListener("popstate", followAddress);
  listenToSettings();
}

try {
  state.info = await ask("api/collection");
  listen();
  watchProgress();
  await Promise.all([followAddress(), browse(""), changeShortlist(), loadChoices().then(() => canFilter() && state.render())]);
} catch (error) {
  fill($("content"), h("p.banner.bad", {}, error.message));
}
