// Keeps the page true to the collection while pictures are indexed, moved or learnt.

import { catchUp } from "./dialogue.js";
import { loadChoices } from "./filters.js";
import { followLearning, learningState } from "./learn-offer.js";
import { ask, latest } from "../common/net.js";
import { readShortlist } from "./stars.js";
import { reloadLists, state } from "./state.js";
import { renderStatus } from "./status.js";

const CATCH_UP_MS = 3000; // While indexing, pictures that moved more often could not be clicked.
const AT_WORK_MS = 1000;
const IDLE_MS = 2000; // How soon a photo that was copied in shows.
const describeCollection = latest(() => ask("api/collection"));
const stageOf = (info) => String([Boolean(info.progress), learningState(info)]);
let timer;
let behind = false; // Whether the collection has changed since the page last read from it.
let caughtUpAt = 0;

export async function watchProgress() {
  clearTimeout(timer);
  const before = state.info;
  const info = (state.info = await describeCollection().catch(() => before));
  renderStatus(info);
  if (stageOf(info) !== stageOf(before)) state.render();
  behind ||= info.revision !== before.revision || stageOf(info) !== stageOf(before);
  followLearning(before, info);
  const isEmpty = !before.count || state.view?.results.length === 0;
  if (behind && (!(info.progress || info.reading) || isEmpty || Date.now() - caughtUpAt > CATCH_UP_MS)) {
    [behind, caughtUpAt] = [false, Date.now()];
    const [isCurrent] = await Promise.all([catchUp(), reloadLists(), readShortlist(), loadChoices()]);
    behind ||= !isCurrent;
  }
  clearTimeout(timer);
  timer = setTimeout(watchProgress, info.progress || info.training || info.looking ? AT_WORK_MS : info.public || document.hidden ? 5 * IDLE_MS : IDLE_MS);
}
