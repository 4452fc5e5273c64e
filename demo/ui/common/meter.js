// How far a long job is, in words.

import { counted } from "./dom.js";

function timeLeft(seconds) {
  if (seconds == null) return "";
  const [amount, unit] = seconds < 90 ? [seconds, "second"] : seconds < 5400 ? [seconds / 60, "minute"] : [seconds / 3600, "hour"];
  return `, about ${counted(Math.ceil(amount), unit)} left`;
}

export const doneOfTotal = ({ done, total }) => `${done.toLocaleString("en")} of ${total.toLocaleString("en")}`;

export const howFar = ({ stage, total, seconds_left }, count) => (total ? `${stage}: ${count}${timeLeft(seconds_left)}.` : `${stage}…`);

export const megabytes = (progress) => `${doneOfTotal(progress)}\u00a0MB`;
