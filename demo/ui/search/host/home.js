// What the search page needs of its home, when that is `cirplant serve`: the browser's own address
// and history, and pictures that have addresses. In a Gradio app, guest/home.js takes its place.

// A query is "" or starts with "?".
export const readQuery = () => location.search;
export const linkWithQuery = (query) => new URL(`./${query}`, location.href).href;

export const readHistoryEntry = () => history.state;
export const addHistoryEntry = (entry, query) => history.pushState(entry, "", `./${query}`);
export const replaceHistoryEntry = (entry, query) => history.replaceState(entry, "", `./${query}`);

// The promise resolves at the next entry.
export function goBack() {
  history.back();
  return new Promise((resolve) => addEventListener("popstate", resolve, { once: true }));
}

// Calls `listener()` after Back or Forward.
export function listenToTraversals(listener) {
  history.scrollRestoration = "manual";
  addEventListener("popstate", listener);
}

// Returns what an element's `src` should be, for the picture at this address of the server's.
export const pictureSource = (address) => address;

// Here an Image does that by itself.
export function prefetchPicture() {}

// Here there is no app around the page to tell.
export function notePick() {}
