// What a page must do inside the frame that huggingface.co/spaces puts it in.
//
// That frame has scrolling="no" until the app asks. Gradio's pages report their height instead, but
// ours keep bars, notices and the enlarged view in the window, which a page-high frame would undo.

export const isFramed = window.parent !== window;

function askToScroll() {
  parent.postMessage({ type: "SET_SCROLLING", enabled: true }, "*");
}

// The Hub's script may start after ours and miss the first request. So ask again when its frame
// resizer, which turns scrolling off, sends a message, and whenever a mouse or a finger arrives.
function keepScrollingOn() {
  askToScroll();
  addEventListener("message", ({ source, data }) => {
    const isFromResizer = typeof data === "string" && data.startsWith("[iFrameSizer]");
    if (source === parent && isFromResizer) askToScroll();
  });
  document.documentElement.addEventListener("pointerenter", askToScroll);
}

// The Hub passes on the query of its own address, but only ever opens our front page.
function sendParticipantToStudy() {
  const link = new URLSearchParams(location.search);
  const isRecruited = link.has("PROLIFIC_PID") || link.has("workerId");
  if (isRecruited && location.pathname.endsWith("/")) location.replace(`judge${location.search}`);
}

if (isFramed) {
  keepScrollingOn();
  sendParticipantToStudy();
}
