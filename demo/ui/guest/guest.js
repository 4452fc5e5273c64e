// Starts the search page inside a Gradio app. demo/component/document.py makes the frame's document
// from search.html, with this as its script and with home.js in place of search/host/home.js.
//
// The order matters: the page starts as soon as it is imported.

import "./gradio.js";
import "./requests.js";
import "./pictures.js";
import "./theme.js";
import "./in-view.js";
import "./links.js";
import "./events.js";
import "../search/search.js";
