// Small parts that several panels and tabs share.

import { button, counted, h, icon, toast } from "../../common/dom.js";
import { openDialog } from "../../common/focus.js";
import { state } from "../model/state.js";

const LABEL_ICONS = {
  person: "person",
  album: "folder",
  keyword: "tag",
  place: "place",
  marks: "star",
  camera: "camera",
};

// A label is something that the owner wrote about a photo, such as a person's name or a keyword.
export function labelIcon(kind) {
  return icon(LABEL_ICONS[kind] ?? "text");
}

// The class that gives one of the goal's chips its colours.
export function colourClass({ kind, role }) {
  if (kind === "avoid" || kind === "unlike" || role === "without") return "against";
  if (kind === "like" || role === "keep") return "keep";
  return kind === "want" ? "want" : "plain";
}

// Tells a public server's visitor how long their `things` last. The owner's last for good.
export function lifetimeNote(things, advice) {
  const { lifetime } = state.collection;
  if (lifetime === null) return null;
  const hours = counted(Math.ceil(lifetime / 3600), "hour");
  return h(
    "p.fine",
    {},
    `Your ${things} are kept for up to ${hours}, for this browser only. ${advice}`,
  );
}

function showTextToCopy(text, title) {
  const rows = text.includes("\n") ? 8 : 3;
  const box = h("textarea.field", { readonly: true, rows, "aria-label": title }, text);
  const closeButton = button("Close", () => dialog.close(), "small.push");
  const dialog = h(
    "dialog.sheet",
    {},
    h("div.column", {}, h("h2", {}, `${title} to copy`), box, closeButton),
  );
  openDialog(dialog);
  box.select();
}

export async function copyToClipboard(text, { title, confirmation }) {
  try {
    await navigator.clipboard.writeText(text);
    toast(confirmation);
  } catch {
    // Browsers offer the clipboard only over HTTPS and on localhost.
    showTextToCopy(text, title);
  }
}

// "a/b/c" gives "a", "a/b" and "a/b/c".
export function foldersDownTo(folder) {
  const names = folder ? folder.split("/") : [];
  return names.map((_, depth) => names.slice(0, depth + 1).join("/"));
}
