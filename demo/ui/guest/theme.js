// Follows the host's light or dark theme, which need not be the system's.

import { watchClassesOf } from "./host-page.js";

const darkRules = [...document.styleSheets]
  .flatMap((sheet) => [...sheet.cssRules])
  .filter((rule) => rule.media?.mediaText === "(prefers-color-scheme: dark)");

function followTheme() {
  const isDark = Boolean(frameElement?.closest(".dark"));
  document.documentElement.style.colorScheme = isDark ? "dark" : "light";
  for (const rule of darkRules) rule.media.mediaText = isDark ? "all" : "not all";
}

function ancestorsOf(element) {
  const { parentElement } = element;
  return parentElement ? [parentElement, ...ancestorsOf(parentElement)] : [];
}

// Gradio marks the body, or its own element where the app is embedded in another page.
watchClassesOf(ancestorsOf(frameElement), followTheme);
followTheme();
