// Gives this frame a `fetch` that goes through Gradio. demo/component/tunnel.py is the other end.

import { gradio } from "./gradio.js";

function toBase64(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

function fromBase64(text) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let place = 0; place < bytes.length; place += 1) bytes[place] = characters.charCodeAt(place);
  return bytes;
}

function toResponse({ status, headers, body }) {
  return new Response(body ? fromBase64(body) : null, { status, headers });
}

// Returns a Response for each {address, method, headers, body}, or throws as `fetch` does.
export async function sendTogether(calls) {
  const replies = await gradio.sendRequests(calls);
  if (!replies) throw new TypeError("Gradio did not answer.");
  // A refusal of the whole batch comes only once.
  return calls.map((_, place) => toResponse(replies[place] ?? replies[0]));
}

window.fetch = async (address, { method, headers, body } = {}) => {
  const encodedBody = body ? await toBase64(new Blob([body])) : "";
  const [response] = await sendTogether([{ address, method, headers, body: encodedBody }]);
  return response;
};
