// Talking to the server. Addresses are relative, so that the app works below a proxy's path.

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

// Wraps a request so that only its latest call settles: a reply that was overtaken is dropped.
export function latest(request) {
  let calls = 0;
  return (...values) => new Promise((resolve, reject) => {
    const call = ++calls;
    request(...values).then((reply) => call === calls && resolve(reply), (error) => call === calls && reject(error));
  });
}

export async function download(address, name, options) {
  const link = document.createElement("a");
  const response = await send(address, options);
  link.href = URL.createObjectURL(await response.blob());
  link.download = name;
  link.click();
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
