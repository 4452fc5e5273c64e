// The only module that touches the browser's storage.
// A frame may be forbidden to store anything. Its values then last until the next reload.

// Set in a Gradio app, where several searches may share one tab.
const scope = document.documentElement.dataset.storageScope;

// False after a reload, Back or Forward, when what this tab stored still applies. In a Gradio app
// it always does, since no link leads into the page.
export const isNewVisit =
  !scope && performance.getEntriesByType("navigation")[0]?.type === "navigate";

const scoped = (name) => (scope ? `${name} ${scope}` : name);

function storedValue(area, name) {
  let value = null;
  try {
    value = JSON.parse(window[area].getItem(name));
  } catch {
    // Storage is forbidden, or holds something that is not JSON.
  }
  return {
    get: () => value,
    set(newValue) {
      value = newValue;
      try {
        if (newValue === null) window[area].removeItem(name);
        else window[area].setItem(name, JSON.stringify(newValue));
      } catch {
        // Storage is forbidden or full.
      }
    },
  };
}

// Each returns {get, set} for one JSON value. It is read once, here, and null means none.
export const storedInBrowser = (name) => storedValue("localStorage", name);
export const storedInTab = (name) => storedValue("sessionStorage", scoped(name));

// Returns a random token that stays the same in this browser.
export function browserToken(name) {
  const bytes = crypto.getRandomValues(new Uint8Array(12));
  const newToken = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  try {
    localStorage[name] ??= newToken;
    return localStorage[name];
  } catch {
    return newToken;
  }
}
