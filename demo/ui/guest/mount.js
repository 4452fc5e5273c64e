// Puts the search page into a Gradio app. This is not a module: Gradio runs it in the host's page,
// as the body of a function that is given `element`, `props`, `server`, `trigger` and `watch`.
//
// The page gets a frame of its own, so that its styles, keys, ids and modules' state meet neither
// the host's nor those of a second search.

const frame = document.createElement("iframe");
frame.title = "Find a picture by dialogue";
frame.className = "cirplant";
Object.assign(frame.style, {
  display: "block",
  boxSizing: "border-box",
  width: "100%",
  height: props.frame_height,
  border: "1px solid var(--border-color-primary)",
  borderRadius: "var(--block-radius)",
});

// Gradio pads its HTML whatever `padding` says, and a phone has no width to spare.
element.closest(".html-container")?.style.setProperty("padding", "0");

// All that the modules in the frame know of Gradio. They reach it through gradio.js.
frame.gradio = {
  storageScope: `${location.pathname} ${props.storage_scope}`,
  // Returns undefined if the server did not answer.
  sendRequests: (calls) => server.send_requests(calls),
  readValue: () => props.value || "",
  // Gradio itself fires "change" for a new value.
  writeValue(value) {
    props.value = value;
  },
  onValueFromHost: () => {},
  fire: trigger,
};
watch("value", () => frame.gradio.onValueFromHost());

server.read_page().then((page) => {
  if (!page) {
    element.textContent = "The search could not be loaded. Reload the page.";
    return;
  }
  // Before it is attached, or loading it could add an entry to the host's history.
  frame.srcdoc = page;
  element.append(frame);
});
