// Follows the page's links. Left to the browser, a relative one would load the host into the frame.

import { toastError } from "../common/dom.js";
import { download } from "../common/net.js";
import { openQuery } from "./home.js";

function followLink(event) {
  const link = event.target.closest("a[href]");
  if (!link || event.defaultPrevented) return;
  const address = link.getAttribute("href");
  if (/^https?:/.test(address)) {
    link.target = "_blank";
    link.rel = "noreferrer";
    return;
  }
  event.preventDefault();
  if (link.hasAttribute("download")) download(address, "download").catch(toastError);
  else if (address.startsWith("./")) openQuery(address.slice("./".length));
}

addEventListener("click", followLink);
