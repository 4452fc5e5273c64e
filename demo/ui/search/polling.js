// Keeps the page true to the collection while pictures are indexed, renamed or learnt.

import { latestOnly } from "../common/ordering.js";
import { address, writeAddress } from "./host/address.js";
import * as server from "./host/server.js";
import { refreshView } from "./model/dialogue.js";
import { reloadLists } from "./model/navigation.js";
import { loadShortlist } from "./model/stars.js";
import { hooks, session, state, updateSessionAndRender } from "./model/state.js";
import { renderStatus } from "./panels/status.js";
import { picturesInEnlarged, picturesOnPage, renameInEnlarged } from "./tabs/enlarged.js";
import { reloadSavedPairs } from "./tabs/pairs.js";
import { loadFilterChoices } from "./widgets/filters.js";
import { handleFinishedJobs, learningStage } from "./widgets/learning.js";

const BUSY_POLL_MS = 1000;
const IDLE_POLL_MS = 2000; // This is how soon a photo that was copied in shows.
const BACKGROUND_POLL_MS = 10_000;
const INDEXING_REFRESH_MS = 3000; // Pictures that moved more often than this could not be clicked.
const MOST_ASKED_ABOUT = 1000; // The server's limit for one request.

const describeCollection = latestOnly(server.describeCollection);
let pollTimer;
let isPageStale = false; // Whether the collection has changed since the page last read from it.
let lastRefreshTime = 0;

function stageOf(collection) {
  const { progress, finding_parts } = collection;
  return `${Boolean(progress)} ${Boolean(finding_parts)} ${learningStage(collection)}`;
}

function pollDelay(collection) {
  if (collection.progress || collection.training || collection.looking) return BUSY_POLL_MS;
  return collection.public || document.hidden ? BACKGROUND_POLL_MS : IDLE_POLL_MS;
}

function isRefreshDue(before, now) {
  const isIndexing = now.progress || now.reading;
  const showsNothing = !before.count || state.view?.results.length === 0;
  return !isIndexing || showsNothing || Date.now() - lastRefreshTime > INDEXING_REFRESH_MS;
}

// The pictures that the page itself holds, and whose ids none of the server's latest replies has.
function picturesInDoubt() {
  const { chosen, pair } = session;
  const bareIds = [address.large, ...address.spread, pair.reference, pair.target].filter(Boolean);
  const held = [...bareIds.map((id) => ({ id })), ...chosen, ...picturesInEnlarged()];
  const byId = new Map(held.map((picture) => [picture.id, picture]));
  for (const { id } of picturesOnPage()) byId.delete(id);
  return [...byId.values()].slice(0, MOST_ASKED_ABOUT);
}

// The server's replies have the new names. This updates the ids that the page itself holds.
export async function followRenames() {
  const held = picturesInDoubt();
  if (held.length === 0) return;
  const renamed = new Map(Object.entries(await server.findRenamed(held).catch(() => ({}))));
  if (renamed.size === 0) return;
  const currentId = (id) => renamed.get(id)?.id ?? id;
  const { chosen, pair } = session;
  writeAddress(
    { large: currentId(address.large), spread: address.spread.map(currentId) },
    { replace: true },
  );
  renameInEnlarged(renamed);
  // A picture may have been ticked again under its new name.
  const current = chosen.map((picture) => renamed.get(picture.id) ?? picture);
  const chosenById = new Map(current.map(({ id, thumbnail }) => [id, { id, thumbnail }]));
  updateSessionAndRender({
    chosen: [...chosenById.values()],
    pair: { ...pair, reference: currentId(pair.reference), target: currentId(pair.target) },
  });
}

async function refreshPage() {
  isPageStale = false;
  lastRefreshTime = Date.now();
  reloadSavedPairs();
  const [isViewFresh] = await Promise.all([
    refreshView(),
    reloadLists(),
    loadShortlist(),
    loadFilterChoices(),
  ]);
  if (!isViewFresh) isPageStale = true;
  await followRenames();
}

// Asks the server now, and again from time to time.
export async function checkCollection() {
  clearTimeout(pollTimer);
  const before = state.collection;
  const now = await describeCollection().catch(() => before);
  state.collection = now;
  renderStatus(now);
  const isNewStage = stageOf(now) !== stageOf(before);
  if (isNewStage) hooks.render();
  if (isNewStage || now.revision !== before.revision) isPageStale = true;
  handleFinishedJobs(before, now);
  if (isPageStale && isRefreshDue(before, now)) await refreshPage();
  clearTimeout(pollTimer);
  pollTimer = setTimeout(checkCollection, pollDelay(now));
}
