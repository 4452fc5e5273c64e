// Bounds numbers, and puts numbers and a job's progress into words.

import { counted } from "./dom.js";

export function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}

export function withCommas(number) {
  return number.toLocaleString("en");
}

export function doneOfTotal({ done, total }) {
  return `${withCommas(done)} of ${withCommas(total)}`;
}

export function megabytesDone(progress) {
  return `${doneOfTotal(progress)}\u00a0MB`;
}

function duration(seconds) {
  if (seconds < 90) return counted(Math.ceil(seconds), "second");
  if (seconds < 90 * 60) return counted(Math.ceil(seconds / 60), "minute");
  return counted(Math.ceil(seconds / 3600), "hour");
}

// "Indexing: 16 of 36, about 2 minutes left.", where `amountDone` is "16 of 36".
export function describeProgress({ stage, total, seconds_left }, amountDone) {
  if (!total) return `${stage}…`;
  if (seconds_left == null) return `${stage}: ${amountDone}.`;
  return `${stage}: ${amountDone}, about ${duration(seconds_left)} left.`;
}
