// Shows the model's download, and reloads into the page that was asked for once the server is ready.

import { $ } from "../common/dom.js";
import { requestJson } from "../common/net.js";
import { describeProgress, megabytesDone } from "../common/numbers.js";

const POLL_MS = 300;
const USUAL_NOTE = $("aside").textContent;

function showProgress(progress) {
  $("stage").className = "";
  $("stage").textContent = progress
    ? describeProgress(progress, megabytesDone(progress))
    : "Starting…";
  $("bar").hidden = false;
  if (progress?.total) {
    $("aside").textContent = `This happens once. ${USUAL_NOTE}`;
    $("bar").max = progress.total;
    $("bar").value = progress.done;
  } else {
    $("aside").textContent = USUAL_NOTE;
    $("bar").removeAttribute("value");
  }
}

function showStopped() {
  $("bar").hidden = true;
  $("stage").className = "banner bad";
  $("stage").textContent = "cirplant has stopped. The terminal that ran it says why.";
  $("aside").textContent = `Start it again. ${USUAL_NOTE}`;
}

async function poll() {
  try {
    const { ready, progress } = await requestJson("api/starting");
    if (ready) {
      location.reload();
      return;
    }
    showProgress(progress);
  } catch {
    showStopped();
  }
  setTimeout(poll, POLL_MS);
}

poll();
