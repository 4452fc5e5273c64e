// Shows the model's download, and gives way to the page that was asked for.

import { $ } from "../common/dom.js";
import { howFar, megabytes } from "../common/meter.js";
import { ask } from "../common/net.js";

const ASIDE = $("aside").textContent;

function show(progress) {
  $("stage").className = "";
  $("stage").textContent = progress ? howFar(progress, megabytes(progress)) : "Starting…";
  $("aside").textContent = progress?.total ? `This happens once. ${ASIDE}` : ASIDE;
  $("bar").hidden = false;
  if (progress?.total) Object.assign($("bar"), { max: progress.total, value: progress.done });
  else $("bar").removeAttribute("value");
}

async function look() {
  try {
    const { ready, progress } = await ask("api/starting");
    if (ready) return location.reload();
    show(progress);
  } catch {
    $("bar").hidden = true;
    $("stage").className = "banner bad";
    $("stage").textContent = "cirplant has stopped. The terminal that ran it says why.";
    $("aside").textContent = `Start it again. ${ASIDE}`;
  }
  setTimeout(look, 300);
}

look();
