// Putting text on the clipboard.

import { button, h, toast } from "../common/dom.js";
import { openDialog } from "../common/focus.js";

export async function copy(text, title, confirmation) {
  try {
    await navigator.clipboard.writeText(text);
    toast(confirmation);
  } catch { // Browsers offer the clipboard only over HTTPS and on localhost.
    const box = h("textarea.field", { readonly: true, rows: text.includes("\n") ? 8 : 3, "aria-label": title }, text);
    const dialog = h("dialog.sheet", {}, h("div.column", {}, h("h2", {}, `${title} to copy`), box, button("Close", () => dialog.close(), "small.push")));
    openDialog(dialog);
    box.select();
  }
}
