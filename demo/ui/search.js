// The Search page: puts its parts together, and listens for typing, pasting and dropping.

import { browsePage, loadShelf, shelfIsStale, subsetsPage } from "./browse.js";
import { comparePage } from "./compare.js";
import { askedPair, offerHints } from "./dataset.js";
import { $, button, counted, fill, fillOrHide, h, icon, toast } from "./dom.js";
import { ask } from "./net.js";
import { listenToSettings, renderSettings, renderSide } from "./side.js";
import { act, change, read, state, upload, writeAddress } from "./state.js";
import { renderStatus } from "./status.js";
import { moveWithArrows, thumbnail, tile } from "./tiles.js";

const tabs = document.querySelectorAll("[data-tab]");
let watchTimer;

function showTab(tab) {
  state.tab = tab;
  writeAddress();
  state.render();
}

function resultsPage() {
  const { results, sentence, has_more, count, reference, settings } = state.view;
  const pair = askedPair();
  const badge = (each, place) => pair?.id === state.revealed && each.id === pair.target
    ? h("span.badge.good", {}, "Target")
    : sentence !== null && h("span.badge", {}, String(place + 1));
  const nothing = !reference && sentence === null
    ? "Say what you are looking for."
    : `Nothing to show${settings.folder ? ` in ${settings.folder}. Try another folder` : state.info.progress ? " yet. Indexing is under way" : ""}.`;
  if (!results.length) return h("p.empty", {}, nothing);
  return [
    h("div.row.spread", {}, h("h2", {}, sentence ? `“${sentence}”` : reference ? "Like the reference" : "Pinned"),
      h("span.fine", {}, "Click a picture to go on from it")),
    h("div.grid", { id: "results", "data-sentence": sentence }, results.map((each, place) =>
      tile(each, { badge: badge(each, place), result: !state.view.pins.length }))),
    has_more && h("button.button.centre", { "data-key": "more", onclick: () => act({ do: "more", number: count }) }, "More results"),
  ];
}

function memoryChips({ notes, rejected, pins, settings }) {
  const chip = (look, label, action, ...content) =>
    h(`button.${look}`, { title: "Forget this", "aria-label": `Forget: ${label}`, onclick: () => act(action) }, content, label, icon("close"));
  const open = state.view.trail.at(-1).step;
  const chips = [
    ...notes.filter(({ turn }) => settings.memory && turn !== open).map(({ key, text, wanted }) =>
      chip(wanted ? "chip" : "chip.against", wanted ? text : `no ${text}`, { do: "forget", text: key })),
    ...rejected.map((each) => chip("chip.against", "not this", { do: "allow", text: each.id }, !each.missing && thumbnail(each))),
  ];
  return chips.length > 0 && h(pins.length ? "div.row.paused" : "div.row", { id: "notes" },
    h("span.fine", {}, pins.length ? "Set aside while pinned" : "Remembering"), chips);
}

async function pinChosen() {
  if (await act({ do: "pin", ids: [...state.chosen.keys()] })) {
    state.chosen.clear();
    showTab("compare");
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

state.render = () => {
  const { view, tab, info } = state;
  const focused = document.activeElement;
  const composer = info.composers.find(({ key }) => key === view?.settings.composer) ?? info.composers[0];
  $("frame").classList.toggle("fresh", !view);
  $("hero").hidden = tab !== "search";
  $("sentence").placeholder = view?.reference ? "What should differ?"
    : composer.words_alone ? "Describe a picture" : "Pick a picture below to begin";
  $("upload-button").disabled = $("camera-button").disabled = !composer.uploads;
  for (const each of tabs) {
    each.ariaCurrent = each.dataset.tab === tab ? "page" : null;
    each.hidden = each.dataset.tab === "subsets" && !info.subsets;
  }
  renderSide();
  fillOrHide($("pin-bar"), pinBar());
  fillOrHide($("hints"), view && tab !== "subsets" &&
    [view.notices.map((text) => h("p.banner.warm", {}, text)), memoryChips(view), offerHints()]);
  const page = { compare: comparePage, subsets: subsetsPage }[tab] ?? (view ? resultsPage : browsePage);
  fill($("content"), page());
  // Rendering replaces elements, and the keyboard must not lose its place.
  if (focused !== document.activeElement) {
    const twin = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === focused.dataset.key);
    (focused.isConnected ? focused : twin)?.focus({ preventScroll: true });
  }
};

async function watchProgress() {
  clearTimeout(watchTimer);
  const before = state.info;
  const info = (state.info = await ask("api/collection").catch(() => before));
  renderStatus(info);
  const settled = (key) => Boolean(before[key]) && !info[key];
  if (!state.view && ((info.count !== before.count && shelfIsStale()) || settled("progress"))) loadShelf(state.folder);
  // Just after a restart the collection is empty, and a dialogue's pictures look missing.
  if (state.view && !before.count && info.count) change(() => read(state.view.id));
  if (state.view && (!info.training || !before.training) && (info.trainable || before.trainable)) renderSettings();
  if (info.progress || info.training) watchTimer = setTimeout(watchProgress, 1000);
}

async function followAddress() {
  const parameters = new URLSearchParams(location.search);
  state.tab = parameters.get("tab") ?? "search";
  await change(() => (parameters.has("d") ? read(parameters.get("d")) : null));
  $("sentence").value = state.view?.sentence ?? "";
}

function listen() {
  $("submit").prepend(icon("search"));
  $("ask").onsubmit = (event) => {
    event.preventDefault();
    const text = $("sentence").value;
    if (!text.trim() && !state.view && $("frame").ariaBusy !== "true") return toast("Describe a picture, or pick one below.");
    if (state.tab === "subsets" || (state.tab === "compare" && !state.view?.pins.length)) state.tab = "search";
    act({ do: "say", text }).then(() => scrollTo(0, 0));
  };
  for (const name of ["upload", "camera"]) {
    fill($(`${name}-button`), icon(name)).onclick = () => $(name).click();
    $(name).onchange = ({ target }) => {
      if (target.files[0]) upload(target.files[0]);
      target.value = "";
    };
  }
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
  for (const each of tabs) each.onclick = () => showTab(each.dataset.tab);
  addEventListener("popstate", followAddress);
  listenToSettings(watchProgress);
}

try {
  state.info = await ask("api/collection");
  listen();
  watchProgress();
  await Promise.all([followAddress(), loadShelf("")]);
} catch (error) {
  fill($("content"), h("p.banner.bad", {}, error.message));
}
