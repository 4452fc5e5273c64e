// What Prolific and Mechanical Turk put in a participant's link, and the way back to each.

import { h } from "../common/dom.js";
import { isFramed } from "../common/framed.js";

const MTURK_SITES = ["https://www.mturk.com", "https://workersandbox.mturk.com"];
const link = new URLSearchParams(location.search);
const first = (...names) => names.map((name) => link.get(name)).find(Boolean) ?? "";

export const namedParticipant = first("PROLIFIC_PID", "workerId", "participant");
export const origins = { study_id: first("STUDY_ID", "hitId"), session_id: first("SESSION_ID", "assignmentId") };
export const holdsPlaceholder = /\{\{.*\}\}|\$\{.*\}/.test(namedParticipant);
// Mechanical Turk shows the page to workers who have not taken the task, and would not be paid.
export const isPreview = link.get("assignmentId") === "ASSIGNMENT_ID_NOT_AVAILABLE";

// For someone who leaves with no completion code. Until they return it, their place stays taken.
export function howToLeave() {
  if (first("PROLIFIC_PID")) return "Please return your submission: go back to Prolific and choose “Cancel participation”.";
  if (first("workerId")) return "Please return the HIT: go back to Mechanical Turk and choose “Return”.";
  return "You can close this page.";
}

// A HIT that shows this page in its frame has no Submit button of its own. Anyone can write a link,
// so the code goes to Amazon's two sites and nowhere else.
function submitHit(code) {
  const site = MTURK_SITES.find((each) => each === first("turkSubmitTo").replace(/\/$/, ""));
  const fields = Object.entries({ assignmentId: first("assignmentId"), code });
  return site && first("assignmentId") && h("form", { method: "post", action: `${site}/mturk/externalSubmit` },
    fields.map(([name, value]) => h("input", { type: "hidden", name, value })),
    h("button.button.primary", {}, "Submit the HIT"));
}

// The frame on huggingface.co may open a tab, but may not lead its own tab elsewhere.
const returnLink = (href) => h("div", {}, h("a.button.primary", { href, target: isFramed && "_blank" }, "Return and finish"));

export const wayBack = ({ code, return_url }) => submitHit(code) || (return_url && returnLink(return_url));
