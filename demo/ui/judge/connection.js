// Gets through to the server for a participant, who should never have to do anything about it.

import { $, fill } from "../common/dom.js";
import { queryString, request, requestJson } from "../common/net.js";
import { studyName } from "./link.js";

const QUIET_MS = 800; // A quicker reply needs no notice.
const SLOW_MS = 3000;
const REPLY_TIMEOUT_MS = 10_000;
const PICTURE_TIMEOUT_MS = 30_000;
const LONGEST_PAUSE_MS = 5000;
const studyQuery = queryString({ study: studyName });

// AbortSignal.timeout is missing from the older phones that participants bring.
function abortAfter(ms) {
  const controller = new AbortController();
  setTimeout(() => controller.abort(), ms);
  return controller.signal;
}

// Place 0 is the trial's reference, and 1 to 5 are its candidates.
export function pictureAddress(token, place) {
  return `api/judge/picture/${token}/${place}${studyQuery}`;
}

export function post(route, json, timeoutMs = REPLY_TIMEOUT_MS) {
  return requestJson(`api/judge/${route}${studyQuery}`, { json, signal: abortAfter(timeoutMs) });
}

// The server understood and said no, so asking again would not help.
export function isRefusal(error) {
  return error.status >= 400 && error.status < 500;
}

export async function waitForImage(image) {
  const timeout = new Promise((_, reject) => setTimeout(reject, PICTURE_TIMEOUT_MS));
  try {
    await Promise.race([image.decode(), timeout]);
  } catch {
    // An <img> does not say why it failed. This throws the server's refusal, if there is one.
    await request(image.src, { signal: abortAfter(REPLY_TIMEOUT_MS) });
    throw new Error("A picture did not load.");
  }
}

// The pause grows with the failures, and ends early if the browser comes back online.
function pauseAfter(failures) {
  const longest = Math.min(1000 * failures, LONGEST_PAUSE_MS);
  // At random, so that a crowd does not come back all at once after an outage.
  const ms = longest * (1 - Math.random() / 2);
  return new Promise((resolve) => {
    setTimeout(resolve, ms);
    addEventListener("online", resolve, { once: true });
  });
}

function describeTrouble(error) {
  if (!navigator.onLine) return "You are offline.";
  // The server says 503 while its database or its store is down.
  return error.status === 503
    ? "The study is briefly unavailable."
    : "The server is not answering.";
}

function showNotice(text) {
  fill($("connection"), text);
}

// Runs `attempt` until it succeeds or is refused, and meanwhile says what is going on.
export async function keepTrying(attempt, hasUnsentChoice) {
  function explain(trouble) {
    if (hasUnsentChoice())
      showNotice(
        `Still saving, please wait. ${trouble} Your choice is kept, and this page will carry on by itself.`,
      );
    else showNotice(`${trouble} This page will carry on by itself.`);
  }

  const timers = [
    setTimeout(() => showNotice(hasUnsentChoice() ? "Saving your choice…" : "Loading…"), QUIET_MS),
    setTimeout(() => explain("The server is slow to answer."), SLOW_MS),
  ];
  try {
    for (let failures = 1; ; failures++) {
      try {
        return await attempt();
      } catch (error) {
        if (isRefusal(error)) throw error;
        timers.forEach(clearTimeout);
        explain(describeTrouble(error));
        await pauseAfter(failures);
      }
    }
  } finally {
    timers.forEach(clearTimeout);
    showNotice("");
  }
}
