// What a participant's link says, including what Prolific and Mechanical Turk put in it,
// and the way back to each of those sites.

import { h } from "../common/dom.js";
import { isFramed } from "../common/framed.js";

const MTURK_SITES = ["https://www.mturk.com", "https://workersandbox.mturk.com"];
const link = new URLSearchParams(location.search);

// The value of the first of these parameters that the link has, or "".
function parameter(...names) {
  return names.map((name) => link.get(name)).find(Boolean) ?? "";
}

export const studyName = parameter("study");
export const cameFromMenu = link.has("menu");
export const namedParticipant = parameter("PROLIFIC_PID", "workerId", "participant");
export const recruiterIds = {
  study_id: parameter("STUDY_ID", "hitId"),
  session_id: parameter("SESSION_ID", "assignmentId"),
};
export const holdsPlaceholder = /\{\{.*\}\}|\$\{.*\}/.test(namedParticipant);
// Mechanical Turk shows the page to workers who have not taken the task, and would not be paid.
export const isPreview = link.get("assignmentId") === "ASSIGNMENT_ID_NOT_AVAILABLE";

// For someone who leaves with no completion code. Until they return the task, their place is taken.
export function howToLeave() {
  if (parameter("PROLIFIC_PID"))
    return "Please return your submission: go back to Prolific and choose “Cancel participation”.";
  if (parameter("workerId"))
    return "Please return the HIT: go back to Mechanical Turk and choose “Return”.";
  return "You can close this page.";
}

// A HIT that shows this page in its frame has no Submit button of its own. Anyone can write a link,
// so the code goes to Amazon's two sites and nowhere else.
function submitHitForm(code) {
  const site = parameter("turkSubmitTo").replace(/\/$/, "");
  const assignmentId = parameter("assignmentId");
  if (!MTURK_SITES.includes(site) || !assignmentId) return null;
  return h(
    "form",
    { method: "post", action: `${site}/mturk/externalSubmit` },
    h("input", { type: "hidden", name: "assignmentId", value: assignmentId }),
    h("input", { type: "hidden", name: "code", value: code }),
    h("button.button.primary", {}, "Submit the HIT"),
  );
}

function returnLink(href) {
  if (!href) return null;
  // The frame on huggingface.co may open a tab, but may not lead its own tab elsewhere.
  const target = isFramed ? "_blank" : null;
  return h("div", {}, h("a.button.primary", { href, target }, "Return and finish"));
}

export function wayBackToRecruiter({ code, return_url }) {
  return submitHitForm(code) ?? returnLink(return_url);
}
