// The status lines: work that is under way, offline folders, and the files that were left out.

import { $, counted, fill, fillOrHide, h, toastError } from "../../common/dom.js";
import { describeProgress, doneOfTotal, megabytesDone, withCommas } from "../../common/numbers.js";
import * as server from "../host/server.js";

function meter(progress, amountDone, note) {
  const { stage, done, total } = progress;
  const position = total ? { value: done, max: total } : {};
  return h(
    "div.banner.row.meter",
    {},
    h("progress", { ...position, "aria-label": stage }),
    h("span", {}, describeProgress(progress, amountDone)),
    h("span.soft", {}, note),
  );
}

function indexingMeter({ progress, reading }) {
  if (progress)
    return meter(
      progress,
      doneOfTotal(progress),
      "The newest come first, and you can search what is done.",
    );
  if (reading)
    return meter(
      reading,
      doneOfTotal(reading),
      "Screenshots and documents are found by their words once they are read.",
    );
  return null;
}

// It needs no one's attention, so it gets a line and no meter.
function partsNote(progress) {
  return h(
    "p.fine",
    { id: "finding-parts" },
    `Looking at the parts of these pictures: ${doneOfTotal(progress)}. Small things get easier to find as it goes.`,
  );
}

function trainingMeter(training) {
  const percent = Math.floor((100 * training.done) / (training.total || 1));
  return meter(
    training,
    `${percent}%`,
    "CIRPLANT is learning from these pictures, once. You can search meanwhile.",
  );
}

function closerLookNote({ closer_look, progress }) {
  if (closer_look !== "untaken") return "You can search meanwhile.";
  if (progress) return "The closer look starts once indexing is done.";
  return "The larger model is loading. The first time, that is a download of 3.5 GB.";
}

function offlineBanner(folder) {
  return h(
    "p.banner.warm",
    {},
    `${folder} is offline. Its pictures are still found, and open again once its drive is back.`,
  );
}

// Keeps the list's first `offset` rows, and adds the server's next page of files.
async function listLeftOutFiles(list, offset) {
  const { files, total } = await server.listLeftOutFiles(offset);
  const keptRows = [...list.children].slice(0, offset);
  const newRows = files.map(([name, reason]) => h("li", {}, h("strong", {}, name), `: ${reason}`));
  const nextOffset = offset + files.length;
  const onclick = () => listLeftOutFiles(list, nextOffset).catch(toastError);
  const moreButton = h("button.link", { onclick }, `Show more of the ${withCommas(total)}`);
  fill(list, keptRows, newRows, nextOffset < total && h("li", {}, moreButton));
}

const leftOut = { summary: "", panel: null };

// The same element is returned until the counts change, so that an open list stays as it is.
function leftOutPanel({ skipped, left_out }) {
  const counts = Object.entries(left_out).map(
    ([kind, count]) => `${counted(count, `${kind} file`)} left out`,
  );
  if (skipped) counts.unshift(`${counted(skipped, "file")} skipped`);
  const summary = counts.join(" · ");
  if (summary === leftOut.summary) return leftOut.panel;
  const list = h("ul.fine");
  const ontoggle = () => listLeftOutFiles(list, 0).catch(toastError);
  const attributes = { id: "skipped", ontoggle, open: leftOut.panel?.open };
  leftOut.summary = summary;
  leftOut.panel = summary ? h("details.fine", attributes, h("summary", {}, summary), list) : null;
  return leftOut.panel;
}

let drawnKey = "";

export function renderStatus(collection) {
  const key = JSON.stringify(collection);
  // Drawing it again would take the focus, and scroll the list of files back to its top.
  if (key === drawnKey) return;
  drawnKey = key;
  const { name, count, preparing, finding_parts, training, looking, failure } = collection;
  $("collection").textContent = `${name} · ${counted(count, "picture")}`;
  fillOrHide(
    $("status"),
    failure && h("p.banner.bad", {}, failure),
    collection.offline.map(offlineBanner),
    preparing && meter(preparing, megabytesDone(preparing)),
    indexingMeter(collection),
    finding_parts && partsNote(finding_parts),
    training && trainingMeter(training),
    looking && meter(looking, doneOfTotal(looking), closerLookNote(collection)),
    !collection.public && leftOutPanel(collection),
  );
}
