// A model being made ready, indexing and training under way, and the files that were passed over.

import { $, counted, fill, fillOrHide, h, toast } from "../common/dom.js";
import { doneOfTotal, howFar, megabytes } from "../common/meter.js";
import { ask, query } from "../common/net.js";

let skippedPanel = null;
let skippedKey = "";

function meter(progress, count, aside) {
  const { stage, done, total } = progress;
  return h("div.banner.row.meter", {},
    h("progress", total ? { value: done, max: total, "aria-label": stage } : { "aria-label": stage }),
    h("span", {}, howFar(progress, count)), h("span.soft", {}, aside));
}

function trainingMeter({ training }) {
  return meter(training, `${Math.floor((100 * training.done) / (training.total || 1))}%`, "CIRPLANT is learning from these pictures, once. You can search meanwhile.");
}

function lookingMeter({ looking, closer_look, progress }) {
  return meter(looking, doneOfTotal(looking), closer_look !== "untaken" ? "You can search meanwhile."
    : progress ? "The closer look starts once indexing is done." : "The larger model is loading. The first time, that is a download of 3.5 GB.");
}

function passedOver({ skipped, left_out }) {
  const kinds = Object.entries(left_out).map(([kind, number]) => `${counted(number, `${kind} file`)} left out`);
  const summary = [skipped && `${counted(skipped, "file")} skipped`, ...kinds].filter(Boolean).join(" · ");
  if (summary !== skippedKey) {
    const list = h("ul.fine");
    const listFrom = async (offset) => {
      const { files, total } = await ask(`api/left-out${query({ offset })}`);
      const [kept, next] = [[...list.children].slice(0, offset), offset + files.length];
      fill(list, kept, files.map(([name, reason]) => h("li", {}, h("strong", {}, name), `: ${reason}`)),
        next < total && h("li", {}, h("button.link", { onclick: () => listFrom(next) }, `Show more of the ${total.toLocaleString("en")}`)));
    };
    const ontoggle = () => listFrom(0).catch((error) => toast(error.message));
    skippedKey = summary;
    skippedPanel = summary && h("details.fine", { id: "skipped", ontoggle, open: skippedPanel?.open }, h("summary", {}, summary), list);
  }
  return skippedPanel;
}

let drawn = "";

export function renderStatus(info) {
  // Drawing it again would take the focus, and scroll the list of files back to its top.
  if (drawn === (drawn = JSON.stringify(info))) return;
  const { name, count, preparing, progress, training, failure, offline } = info;
  $("collection").textContent = `${name} · ${counted(count, "picture")}`;
  fillOrHide($("status"),
    failure && h("p.banner.bad", {}, failure),
    offline.map((folder) => h("p.banner.warm", {}, `${folder} is offline. Its pictures are still found, and open again once its drive is back.`)),
    preparing && meter(preparing, megabytes(preparing)),
    progress && meter(progress, doneOfTotal(progress), "The newest come first, and you can search what is done."),
    !progress && info.reading && meter(info.reading, doneOfTotal(info.reading), "Screenshots and documents are found by their words once they are read."),
    training && trainingMeter(info),
    info.looking && lookingMeter(info),
    !info.public && passedOver(info));
}
