// Indexing and training under way, and the files that were passed over.

import { $, counted, fill, fillOrHide, h } from "./dom.js";
import { ask } from "./net.js";

let skippedPanel = null;
let skippedKey = "";

function timeLeft(seconds) {
  if (seconds == null) return "";
  const [amount, unit] = seconds < 90 ? [seconds, "second"] : seconds < 5400 ? [seconds / 60, "minute"] : [seconds / 3600, "hour"];
  return `, about ${counted(Math.ceil(amount), unit)} left`;
}

function meter({ stage, done, total, seconds_left }, count, aside) {
  return h("div.banner.row", {},
    h("progress", total ? { value: done, max: total, "aria-label": stage } : { "aria-label": stage }),
    h("span", {}, total ? `${stage}: ${count}${timeLeft(seconds_left)}.` : `${stage}…`), h("span.soft", {}, aside));
}

function passedOver({ skipped, left_out }) {
  const kinds = Object.entries(left_out).map(([kind, number]) => `${counted(number, `${kind} file`)} left out`);
  const summary = [skipped && `${counted(skipped, "file")} skipped`, ...kinds].filter(Boolean).join(" · ");
  if (summary !== skippedKey) {
    const list = h("ul.fine");
    const ontoggle = async () => fill(list,
      (await ask("api/skipped")).map(([name, reason]) => h("li", {}, h("strong", {}, name), `: ${reason}`)),
      kinds.length > 0 && h("li", {}, "RAW and video files are not read, nor are files that this account may not open."));
    skippedKey = summary;
    skippedPanel = summary && h("details.fine", { id: "skipped", ontoggle, open: skippedPanel?.open }, h("summary", {}, summary), list);
  }
  return skippedPanel;
}

export function renderStatus(info) {
  const { name, count, progress, training, failure } = info;
  $("collection").textContent = `${name} · ${counted(count, "picture")}`;
  fillOrHide($("status"),
    failure && h("p.banner.bad", {}, failure),
    progress && meter(progress, `${progress.done.toLocaleString("en")} of ${progress.total.toLocaleString("en")}`, "You can search what is done."),
    training && meter(training, `${Math.round((100 * training.done) / training.total)}%`, "CIRPLANT is learning from the sample's train split, once."),
    !info.public && passedOver(info));
}
