// What a page must do in the frame that huggingface.co/spaces puts it in.
//
// That frame has scrolling="no" until the app asks. Gradio's pages report their height instead, but
// ours keep bars, notices and the enlarged view in the window, which a page-high frame would undo.

export const isFramed = window.parent !== window;

const askToScroll = () => parent.postMessage({ type: "SET_SCROLLING", enabled: true }, "*");

if (isFramed) {
  askToScroll();
  // The Hub's script may start after ours and miss that. So ask again when its frame resizer, which
  // turns scrolling off, greets us, and whenever a mouse or a finger arrives.
  addEventListener("message", ({ source, data }) => {
    if (source === parent && typeof data === "string" && data.startsWith("[iFrameSizer]")) askToScroll();
  });
  document.documentElement.addEventListener("pointerenter", askToScroll);

  // The Hub passes its own address's query on, but only ever opens our front page.
  const link = new URLSearchParams(location.search);
  const isRecruited = ["PROLIFIC_PID", "workerId"].some((name) => link.has(name));
  if (isRecruited && location.pathname.endsWith("/")) location.replace(`judge${location.search}`);
}
