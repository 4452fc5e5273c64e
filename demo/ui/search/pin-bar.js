// The bar under the sentence box: the pictures that are ticked for pinning, or those that are pinned.

import { at } from "./address.js";
import { loopButton } from "./dataset.js";
import { act, pinAndCompare } from "./dialogue.js";
import { button, h, icon } from "../common/dom.js";
import { go, keepAndRender, own, state } from "./state.js";
import { thumbnail } from "./tiles.js";

async function pinChosen() {
  const ids = own.chosen.map(({ id }) => id);
  if (await pinAndCompare({ do: "pin", ids }, null)) keepAndRender({ chosen: own.chosen.filter(({ id }) => !ids.includes(id)) });
}

const strip = (pictures) => h("span.row.pinned-strip", {}, pictures.slice(0, 8).map((each) => thumbnail(each, "")));

export function pinBar() {
  const [{ chosen }, pins] = [own, state.view?.pins ?? []];
  if (chosen.length) {
    return [h("strong", {}, `${chosen.length} chosen`), strip(chosen),
      h("span.row.push", {}, button("Clear", () => keepAndRender({ chosen: [] })), button("Pin these", pinChosen, "small.primary"))];
  }
  if (!pins.length) return null;
  // Here it stays in one place, however long each pair's sentence is.
  const onward = at.tab === "compare" ? loopButton() : button("Compare", () => go({ tab: "compare" }));
  return [icon("pin"), h("strong", {}, `${pins.length} pinned`), strip(pins),
    h("span.row.push", {}, onward, button("Unpin", () => act({ do: "unpin" }, { tab: "search", writing: "" })))];
}
