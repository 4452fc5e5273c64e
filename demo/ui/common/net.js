// Talking to the server. Addresses are relative, so that the app works below a proxy's path.

import { h } from "./dom.js";

export class Refused extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const query = (values) =>
  `?${new URLSearchParams(Object.entries(values).filter(([, value]) => value != null && value !== ""))}`;

export async function send(address, { json, headers = {}, ...options } = {}) {
  if (json) {
    options = { method: "POST", body: JSON.stringify(json, wellFormed), ...options };
    headers = { "content-type": "application/json", ...headers };
  }
  const response = await fetch(address, { headers, ...options }).catch(() => {
    throw new Refused("The server cannot be reached. Check the connection and try again.", 0);
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new Refused(body.error ?? `The server failed (${response.status}). Try again.`, response.status);
}

const wellFormed = (key, value) => value?.toWellFormed?.() ?? value;

export const ask = async (address, options) => (await send(address, options)).json();

// [the reply] or [null, the error].
export async function outcome(request) {
  try {
    return [await request()];
  } catch (error) {
    return [null, error];
  }
}

// Wraps a request so that only its latest call settles: a reply that was overtaken is dropped.
export function latest(request) {
  let calls = 0;
  return (...values) => new Promise((resolve, reject) => {
    const call = ++calls;
    request(...values).then((reply) => call === calls && resolve(reply), (error) => call === calls && reject(error));
  });
}

// Unlike a plain link, it does not save a refusal as a file. The server's name for the file wins.
export async function download(address, name, options) {
  const response = await send(address, options);
  const given = response.headers.get("content-disposition")?.split("filename*=UTF-8''")[1];
  h("a", { href: URL.createObjectURL(await response.blob()), download: given ? decodeURIComponent(given) : name }).click();
  return response;
}

// A random token that this browser keeps. In a frame that may not store, it lasts until a reload.
export function keptToken(name) {
  const bytes = crypto.getRandomValues(new Uint8Array(12));
  const fresh = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  try {
    return (localStorage[name] ??= fresh);
  } catch {
    return fresh;
  }
}
