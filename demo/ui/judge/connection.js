// Getting through to the server for a participant, who should never have to do anything about it.

import { $, fill } from "../common/dom.js";
import { ask, query, send } from "../common/net.js";

const QUIET_MS = 800; // A quicker reply needs no notice.
const SLOW_MS = 3000;
const REPLY_MS = 10_000;
const PICTURES_MS = 30_000;
const LONGEST_PAUSE_MS = 5000;
const study = query({ study: new URLSearchParams(location.search).get("study") });

// AbortSignal.timeout is missing from the older phones that participants bring.
function abortAfter(ms) {
  const controller = new AbortController();
  setTimeout(() => controller.abort(), ms);
  return controller.signal;
}

export const picture = (token, place) => `api/judge/picture/${token}/${place}${study}`;

export const post = (route, json, limit = REPLY_MS) =>
  ask(`api/judge/${route}${study}`, { json, signal: abortAfter(limit) });

// The server understood and said no, so asking again would not help.
export const isRefusal = (error) => error.status >= 400 && error.status < 500;

export async function loaded(image) {
  const tooLate = new Promise((_, reject) => setTimeout(reject, PICTURES_MS));
  try {
    await Promise.race([image.decode(), tooLate]);
  } catch {
    // An <img> does not say why it failed. This throws the server's refusal, if there is one.
    await send(image.src, { signal: abortAfter(REPLY_MS) });
    throw new Error("A picture did not load.");
  }
}

function pauseUnlessBackOnline(ms) {
  return new Promise((resume) => {
    setTimeout(resume, ms);
    addEventListener("online", resume, { once: true });
  });
}

function troubleOf(error) {
  if (!navigator.onLine) return "You are offline.";
  // The server says 503 while its database or its store is down.
  return error.status === 503 ? "The study is briefly unavailable." : "The server is not answering.";
}

// Runs `attempt` until it succeeds or is refused, and meanwhile says what is going on.
export async function persist(attempt, hasUnsentChoice) {
  const say = (text) => fill($("connection"), text);
  const explain = (trouble) => say(hasUnsentChoice()
    ? `Still saving, please wait. ${trouble} Your choice is kept, and this page will carry on by itself.`
    : `${trouble} This page will carry on by itself.`);
  const timers = [
    setTimeout(() => say(hasUnsentChoice() ? "Saving your choice…" : "Loading…"), QUIET_MS),
    setTimeout(() => explain("The server is slow to answer."), SLOW_MS),
  ];
  try {
    for (let failures = 1; ; failures++) {
      try {
        return await attempt();
      } catch (error) {
        if (isRefusal(error)) throw error;
        timers.forEach(clearTimeout);
        explain(troubleOf(error));
        // At random, so that a crowd does not come back all at once after an outage.
        await pauseUnlessBackOnline(Math.min(1000 * failures, LONGEST_PAUSE_MS) * (1 - Math.random() / 2));
      }
    }
  } finally {
    timers.forEach(clearTimeout);
    say("");
  }
}
