// What the Search page knows, and the requests that change it.

import { $, toast } from "./dom.js";
import { ask, keptToken, query } from "./net.js";

export const headers = { "x-visitor": keptToken("cirplant-visitor") };
export const state = {
  info: null, // The collection.
  view: null, // The dialogue, or null before one has begun.
  tab: "search",
  folder: "", // Being browsed.
  chosen: new Map(), // Pictures ticked for pinning.
  rival: "", // Compare's second composer.
  revealed: null, // The pair whose target is on show.
  render: () => {},
};

export function writeAddress() {
  const address = `./${query({ d: state.view?.id, tab: state.tab === "search" ? "" : state.tab })}`.replace(/\?$/, "");
  const moved = (new URLSearchParams(location.search).get("d") ?? undefined) !== state.view?.id;
  history[moved ? "pushState" : "replaceState"](null, "", address);
}

let line = Promise.resolve();
let waiting = 0;

// Requests go one at a time, so a quick Enter after a click is asked of the picked picture.
export function change(request) {
  waiting += 1;
  $("frame").ariaBusy = "true";
  line = line.then(async () => {
    try {
      state.view = await request();
      writeAddress();
      return true;
    } catch (error) {
      toast(error.message);
      return false;
    } finally {
      state.render();
      $("frame").ariaBusy = String(--waiting > 0);
    }
  });
  return line;
}

export const create = (reference) =>
  ask("api/dialogues", { headers, json: { reference, folder: state.folder, ...carried() } });

const carried = () => (state.view ? { composer: state.view.settings.composer } : {});

export const post = (view, action) =>
  ask(`api/dialogues/${view.id}`, { headers, json: { rival: state.rival || null, ...action } });

export const act = (action) => change(async () => post(state.view ?? (await create(null)), action));

export const read = (id) => ask(`api/dialogues/${encodeURIComponent(id)}${query({ rival: state.rival })}`);

export function readyToType() {
  $("sentence").value = "";
  $("sentence").focus({ preventScroll: true });
  scrollTo(0, 0);
}

export function pick(id) {
  readyToType();
  return change(() => (state.view ? post(state.view, { do: "pick", text: id }) : create(id)));
}

export function pinAround(id) {
  return change(async () => {
    const view = await post(state.view ?? (await create(id)), { do: "around", text: id });
    state.tab = "compare";
    scrollTo(0, 0);
    return view;
  });
}

export function upload(file) {
  const most = state.info.upload_bytes;
  if (file.size > most) return toast(`That file is over the limit of ${most / 1e6} MB. Use a smaller one.`);
  $("sentence").focus();
  return change(() => ask(`api/uploads${query(carried())}`, { headers, method: "POST", body: file }));
}

// For steps that bring their own sentence, which the box should then show.
export async function actAndShow(action) {
  if (await act(action)) $("sentence").value = state.view.sentence ?? "";
}
