// HTTP requests. Addresses are relative, so that the app works below a proxy's path.

import { h } from "./dom.js";

// The message is for the person. The status is 0 if the server could not be reached.
class RequestError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

// "?a=1&b=2", without the values that are empty.
export function queryString(values) {
  const given = Object.entries(values).filter(([, value]) => value != null && value !== "");
  return `?${new URLSearchParams(given)}`;
}

// Half of a surrogate pair, as from a cut emoji, is not valid text for the server.
function wellFormed(key, value) {
  return value?.toWellFormed?.() ?? value;
}

// Takes fetch's options, and `json` for a body to post. Returns the response if it is a success.
export async function request(address, { json, headers = {}, ...options } = {}) {
  if (json) {
    options = { method: "POST", body: JSON.stringify(json, wellFormed), ...options };
    headers = { "content-type": "application/json", ...headers };
  }
  let response;
  try {
    response = await fetch(address, { headers, ...options });
  } catch {
    throw new RequestError("The server cannot be reached. Check the connection and try again.", 0);
  }
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  const message = body.error ?? `The server failed (${response.status}). Try again.`;
  throw new RequestError(message, response.status);
}

export async function requestJson(address, options) {
  const response = await request(address, options);
  return response.json();
}

// Saves the reply under the name that the server gives, or else `defaultName`, and returns the
// response. A plain link would save an error's message as the file.
export async function download(address, defaultName, options) {
  const response = await request(address, options);
  const givenName = response.headers.get("content-disposition")?.split("filename*=UTF-8''")[1];
  const name = givenName ? decodeURIComponent(givenName) : defaultName;
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: name }).click();
  return response;
}
