// Loads pictures through Gradio, where they have no address that an <img> could ask for.
//
// The page gives an element a blank stand-in, which names its picture after a "#". Once the element
// is in the document, the picture is fetched and takes the stand-in's place.

import { sendTogether } from "./requests.js";

const BLANK = "data:image/gif;base64,R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7";
const BROKEN = "data:,"; // For which a browser shows the alt text.
const STAND_INS = `img[src^="${BLANK}#"], image[href^="${BLANK}#"]`;
const BATCH_SIZE = 24; // The most that the server takes.
const CACHED_BYTES = 64e6;
const LAZY_MARGIN = "1000px";

export const standInFor = (address) => `${BLANK}#${address}`;

// Fetching. Thumbnails that are asked for in one render go together.

let waiting = []; // Of {address, resolve}.

async function fetchBatch(batch) {
  const responses = await sendTogether(batch.map(({ address }) => ({ address }))).catch(() => []);
  batch.forEach(({ resolve }, place) => {
    const response = responses[place];
    resolve(response?.ok ? response.blob() : null);
  });
}

function fetchWaiting() {
  const all = waiting;
  waiting = [];
  while (all.length > 0) fetchBatch(all.splice(0, BATCH_SIZE));
}

// Returns the picture's Blob, or null.
function fetchPicture(address) {
  return new Promise((resolve) => {
    if (!address.startsWith("api/thumbnail?")) {
      fetchBatch([{ address, resolve }]);
      return;
    }
    if (waiting.length === 0) queueMicrotask(fetchWaiting);
    waiting.push({ address, resolve });
  });
}

// The cache. An address holds its picture's hash, so an entry never goes stale.

const cache = new Map(); // From address to {loading, url, size}, the least recently used first.
let cachedBytes = 0;

// An element that already shows a picture goes on showing it.
function forgetOldest() {
  for (const [address, { url, size }] of cache) {
    if (cachedBytes <= CACHED_BYTES) return;
    if (!url) continue;
    URL.revokeObjectURL(url);
    cache.delete(address);
    cachedBytes -= size;
  }
}

async function fillEntry(entry, address) {
  const blob = await fetchPicture(address);
  if (!blob) {
    cache.delete(address); // So that the next render tries again.
    return null;
  }
  cachedBytes += blob.size;
  forgetOldest();
  entry.size = blob.size;
  entry.url = URL.createObjectURL(blob);
  return entry.url;
}

// Returns a promise of the picture's blob: URL, or of null if it cannot be had.
export function loadPicture(address) {
  const entry = cache.get(address) ?? {};
  cache.delete(address);
  cache.set(address, entry);
  entry.loading ??= fillEntry(entry, address);
  return entry.loading;
}

// Showing

const sourceAttribute = (element) => (element.localName === "img" ? "src" : "href");

// Returns null unless the element holds a stand-in.
function wantedAddress(element) {
  if (!element.matches(STAND_INS)) return null;
  return element.getAttribute(sourceAttribute(element)).slice(BLANK.length + 1);
}

async function showPicture(element) {
  const address = wantedAddress(element);
  if (!address) return;
  const url = await loadPicture(address);
  if (wantedAddress(element) !== address) return;
  element.setAttribute(sourceAttribute(element), `${url ?? BROKEN}#${address}`);
}

const nearTheWindow = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) showPicture(target);
    }
  },
  { root: document, rootMargin: LAZY_MARGIN },
);

// It runs before the browser paints, so a cached picture never shows as a blank.
function showPictures() {
  nearTheWindow.disconnect();
  for (const element of document.querySelectorAll(STAND_INS)) {
    const canWait = element.loading === "lazy" && !cache.has(wantedAddress(element));
    if (canWait) nearTheWindow.observe(element);
    else showPicture(element);
  }
}

new MutationObserver(showPictures).observe(document.body, {
  subtree: true,
  childList: true,
  attributeFilter: ["src", "href"],
});
