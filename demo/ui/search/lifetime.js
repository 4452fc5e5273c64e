// Tells a public server's visitor how long their things last. The owner's last for good.

import { counted, h } from "../common/dom.js";
import { state } from "./state.js";

export function lifetimeNote(things, remedy) {
  const { lifetime } = state.info;
  if (lifetime === null) return null;
  const hours = counted(Math.ceil(lifetime / 3600), "hour");
  return h("p.fine", {}, `Your ${things} are kept for up to ${hours}, for this browser only. ${remedy}`);
}
