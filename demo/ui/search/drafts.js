// While the person pauses in typing, the server gets ready for the sentence so far, and the
// browser fetches the pictures that it would show. None of it is stored or shown.

import { $ } from "../common/dom.js";
import { ask } from "../common/net.js";
import { isRewording } from "./rewording.js";
import { headers, state } from "./state.js";

const PAUSE_MS = 150;
let timer;
let isAsking = false;
let last;
let fetched = []; // Held, so that they stay decoded.

function fetchAhead(src) {
  const image = Object.assign(new Image(), { src });
  image.decode().catch(() => {});
  return image;
}

async function rehearse() {
  timer = null;
  const { id: dialogue, step, version } = state.view ?? {};
  const json = { dialogue, step, version, text: $("sentence").value.trim(), reword: isRewording() };
  if (isAsking || state.isWaiting || !json.text || JSON.stringify(json) === last) return;
  [isAsking, last] = [true, JSON.stringify(json)];
  const thumbnails = await ask("api/drafts", { headers, json }).catch(() => []);
  isAsking = false;
  if ($("sentence").value.trim() === json.text) fetched = thumbnails.map(fetchAhead);
  else if (!timer) rehearse();
}

export function listenForDrafts() {
  $("sentence").addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(rehearse, PAUSE_MS);
  });
}
