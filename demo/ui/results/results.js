// The researcher's page.
//
// The secret comes from after the link's #, which no server or proxy logs.
// Every action takes its study from the report that it was drawn with, never from the settings,
// which may already name a study that is still loading.

import { $, button, counted, fill, h, option, toast, toastError } from "../common/dom.js";
import { download, queryString, request, requestJson } from "../common/net.js";
import { latestOnly } from "../common/ordering.js";
import { storedInTab } from "../common/storage.js";
import { candidatePosition, openViewer } from "../common/viewer.js";
import {
  coverageChart,
  fixed,
  headlineFigures,
  percent,
  positionChart,
  scoreChart,
} from "./charts.js";

const DEFAULT_SETTINGS = { study: "", composer: "", max_failed_checks: "0", min_seconds: "1" };
const POLL_MS = 700;
const FORBIDDEN = 403;

const typedSecret = storedInTab("cirplant-secret");
let secret = secretInLink() || (typedSecret.get() ?? "");
let settings = settingsInLink();
let shown = null; // The {report, settings} on the page.
let lastWarning = null; // What the last withdrawal or closing could not reach.

// The address

function secretInLink() {
  const text = location.hash.slice(1);
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function settingsInLink() {
  const link = new URLSearchParams(location.search);
  const found = {};
  for (const [name, value] of Object.entries(DEFAULT_SETTINGS))
    found[name] = link.get(name) ?? value;
  return found;
}

// The address holds the settings, so that a reload or a bookmark keeps them.
function changeSettings(changes) {
  settings = { ...settings, ...changes };
  const unusual = Object.entries(settings).filter(
    ([name, value]) => value !== DEFAULT_SETTINGS[name],
  );
  history.replaceState(null, "", queryString(Object.fromEntries(unusual)) + location.hash);
}

// Requests

function withSecret(options) {
  return { headers: { "x-secret": encodeURIComponent(secret) }, ...options };
}

function fetchReport(query) {
  return requestJson(`api/results${queryString(query)}`, withSecret());
}

const fetchLatestReport = latestOnly(fetchReport);

async function load(changes = {}) {
  changeSettings(changes);
  $("page").setAttribute("aria-busy", "true");
  try {
    // A composer's score can be slow, so its chart asks for that by itself.
    const report = await fetchLatestReport({ ...settings, composer: "" });
    const composer = settings.composer in report.offered_composers ? settings.composer : "";
    changeSettings({ study: report.name, composer });
    shown = { report, settings };
    showReport(report);
  } catch (error) {
    if (error.status === FORBIDDEN) {
      showSecretForm(secret && error.message);
    } else if (shown) {
      changeSettings(shown.settings);
      showReport(shown.report, error.message);
    } else {
      showFailure(error.message);
    }
  }
  $("page").setAttribute("aria-busy", "false");
}

// A warning means that the job is not done everywhere, so it stays until the next job.
async function confirmAndSend({ route, study, json = {}, question, confirmation }) {
  if (!confirm(question)) return;
  toast("Working…");
  try {
    const { warning } = await requestJson(
      `api/results/${route}${queryString({ study })}`,
      withSecret({ json }),
    );
    lastWarning = warning && `${study}: ${warning}`;
    toast(warning ? "Not done everywhere. See the notice at the top." : confirmation);
    if (warning) scrollTo(0, 0);
    await load();
  } catch (error) {
    toastError(error);
  }
}

function withdraw(study, participant) {
  confirmAndSend({
    route: "withdraw",
    study,
    json: { participant },
    question: `Delete all of ${participant}'s data from the study “${study}”? This cannot be undone.`,
    confirmation: `Deleted ${participant}'s data from ${study}.`,
  });
}

function closeStudy(study) {
  confirmAndSend({
    route: "close",
    study,
    question: `Close the study “${study}”? It will take no more answers, and cannot be opened again.`,
    confirmation: `Closed ${study}.`,
  });
}

// In place of a report

function showFailure(problem) {
  const buttons = h(
    "div.row",
    {},
    button("Try again", () => load()),
    button("Reset the settings", () => load(DEFAULT_SETTINGS)),
  );
  const card = h(
    "div.card.column.lock",
    {},
    h("h2", {}, "These results cannot be shown"),
    h("p.banner.bad", {}, problem),
    buttons,
  );
  fill($("page"), card);
}

function showSecretForm(problem) {
  const field = h("input.field", {
    type: "password",
    required: true,
    "aria-label": "The researcher's secret",
  });

  function onsubmit(event) {
    event.preventDefault();
    secret = field.value.trim();
    typedSecret.set(secret);
    // Drop the link's wrong secret, which a reload would prefer.
    history.replaceState(null, "", location.pathname + location.search);
    load();
  }

  const form = h(
    "form.card.column.lock",
    { onsubmit },
    h("h2", {}, "Results are for the researcher"),
    h(
      "p.soft",
      {},
      "Open the researcher's link that cirplant printed when it started, or enter the secret.",
    ),
    problem && h("p.banner.bad", {}, problem),
    field,
    h("button.button.primary", {}, "Open"),
    h("a", { href: "./" }, "Back to the front page"),
  );
  fill($("page"), form);
}

// The report

function renderAndRefocusById(render) {
  const { id } = document.activeElement;
  render();
  if (id) $(id)?.focus({ preventScroll: true });
}

// Polls for as long as `status` is on the page.
function showScoringProgress(status, study, composerTitle) {
  const bar = h("progress", { "aria-label": "Scoring the composer" });
  const label = h("span", {}, `Scoring ${composerTitle}…`);

  async function poll() {
    if (!status.isConnected) return;
    const address = `api/results/progress${queryString({ study })}`;
    const { progress } = await requestJson(address, withSecret()).catch(() => ({}));
    if (progress?.done) {
      bar.max = progress.total;
      bar.value = progress.done;
      fill(label, `${progress.stage}: ${progress.done} of ${progress.total}`);
    }
    setTimeout(poll, POLL_MS);
  }

  fill(status, bar, label);
  setTimeout(poll, POLL_MS);
}

// The composer's score redraws this section alone, and only while it is on the page.
function scoreSection(report) {
  const { composer } = shown.settings; // Its place in `offered_composers`, or "".
  const section = h("div.scores");
  const status = h("div.column.fine", { role: "status" });
  const menu = h(
    "select",
    { id: "composer", "aria-label": "A composer to set beside the people", onchange },
    option("", "Set a composer beside them…", composer),
    report.offered_composers.map((title, place) => option(String(place), title, composer)),
  );

  function onchange() {
    changeSettings({ composer: menu.value });
    shown.settings = { ...shown.settings, composer: menu.value };
    section.replaceWith(scoreSection(report));
    $("composer").focus();
  }

  async function addComposerScore() {
    showScoringProgress(status, report.name, report.offered_composers[composer]);
    try {
      const { composers } = await fetchReport({ ...shown.settings, study: report.name });
      if (!section.isConnected) return;
      renderAndRefocusById(() => fill(section, scoreChart({ ...report, composers }, menu)));
    } catch (error) {
      status.replaceWith(h("p.banner.bad", {}, error.message));
    }
  }

  fill(section, scoreChart(report, [menu, status]));
  if (composer) addComposerScore();
  return section;
}

function exclusionField(name, label, step) {
  // The value is empty if the browser cannot read it. The server then says what is wanted.
  const onchange = (event) => load({ [name]: event.target.value || "NaN" });
  const field = h("input.field.number", {
    id: name,
    type: "number",
    min: 0,
    step,
    value: settings[name],
    onchange,
  });
  return h("label.row.fine", {}, label, field);
}

function participantRow(study, participant) {
  const cells = [
    participant.id,
    String(participant.judgments),
    percent(participant.accuracy),
    fixed(participant.median_seconds),
    `${participant.failed_checks} of ${participant.checks}`,
    participant.excluded,
    button("Withdraw", () => withdraw(study, participant.id)),
  ];
  return h(
    participant.excluded ? "tr.excluded" : "tr",
    {},
    cells.map((cell) => h("td", {}, cell)),
  );
}

function participantTable(study, participants) {
  const titles = [
    "Participant",
    "Judgments",
    "Accuracy",
    "Median seconds",
    "Failed checks",
    "Excluded",
    "",
  ];
  const header = h(
    "tr",
    {},
    titles.map((title) => h("th", {}, title)),
  );
  const rows = participants.map((participant) => participantRow(study, participant));
  return h("div.scroll", {}, h("table", {}, header, rows));
}

function participantSection({ name, participants, exclusion_rules }) {
  const fields = h(
    "div.row",
    {},
    exclusionField("max_failed_checks", "Failed checks allowed", 1),
    exclusionField("min_seconds", "Least median seconds", 0.1),
  );
  return h(
    "section.card.column",
    {},
    h("h2", {}, counted(participants.length, "participant")),
    h("p.fine", {}, exclusion_rules),
    fields,
    participants.length > 0 && participantTable(name, participants),
  );
}

// An <img> cannot send the secret, so the picture is fetched first. If that fails, its id shows.
function studyImage(study, id) {
  const image = h("img", { alt: id });
  request(`api/results/picture${queryString({ study, id })}`, withSecret())
    .then((response) => response.blob())
    .then((blob) => image.setAttribute("src", URL.createObjectURL(blob)))
    .catch(() => {});
  return image;
}

function pairPictures(study, { item, votes }) {
  function candidateCaption(id) {
    const voteCount = counted(votes[id] ?? 0, "vote");
    return id === item.target ? `${voteCount} · target` : voteCount;
  }

  const entries = [item.reference, ...item.candidates].map((id, place) => ({
    id,
    image: studyImage(study, id),
    caption: place === 0 ? "reference" : candidateCaption(id),
  }));

  function enlarge(firstPlace) {
    const pictures = entries.map(({ id, image, caption }, place) => ({
      source: image.src,
      name: `${id} (${caption})`,
      position: candidatePosition(place, entries.length),
    }));
    openViewer(pictures, firstPlace, { reference: pictures[0] });
  }

  function figure({ id, image, caption }, place) {
    const attributes = {
      type: "button",
      "aria-label": `Enlarge ${id}`,
      onclick: () => enlarge(place),
    };
    return h(
      id === item.target ? "figure.target" : "figure",
      {},
      h("button", attributes, image),
      h("figcaption.fine", {}, caption),
    );
  }

  return h("div.pair", {}, entries.map(figure));
}

function pairHeading({ item, flags }) {
  const flagCount = flags ? `, ${counted(flags, "flag")}` : "";
  return h("p", {}, `“${item.sentence}” `, h("span.fine", {}, `pair ${item.id}${flagCount}`));
}

function pairSection(study, title, pairs) {
  if (pairs.length === 0) return null;
  const rows = pairs.map((pair) => [pairHeading(pair), pairPictures(study, pair)]);
  return h("section.card.column", {}, h("h2", {}, title), rows);
}

function exportButton(study, label, format, suffix) {
  const address = `api/results/export${queryString({ study, format })}`;
  return button(label, () =>
    download(address, `${study}.${suffix}`, withSecret()).catch(toastError),
  );
}

function studyMenu(shownStudy, studies) {
  const onchange = (event) => load({ study: event.target.value });
  const options = studies.map((study) => option(study, study, shownStudy));
  return h("select", { id: "study", "aria-label": "Study", onchange }, options);
}

function reportHeading({ name, closed, practice, studies }) {
  const tools = h(
    "span.row.push",
    {},
    studies.length > 1 && studyMenu(name, studies),
    button("Refresh", () => load()),
    exportButton(name, "CSV", "csv", "csv"),
    exportButton(name, "JSON Lines", "jsonl", "jsonl"),
    exportButton(name, "Votes for the test server", "server", "json"),
  );
  return h(
    "div.row",
    {},
    h("h1", {}, name),
    h("span.soft", { id: "state" }, closed ? "closed" : "open"),
    !closed && !practice && button("Close study", () => closeStudy(name)),
    tools,
  );
}

function reportNotes({ name, judgments, copied, closed, recall_subset_at_1 }) {
  const judgeLink = h("a", { href: `judge${queryString({ study: name })}` }, "the judging page");
  const hasNoTargets = judgments > 0 && recall_subset_at_1 == null;
  return [
    copied &&
      h(
        "p.fine",
        {},
        `Last copied to the store at ${new Date(1000 * copied).toLocaleTimeString()}.`,
      ),
    !judgments && !closed && h("p.banner", {}, "No judgments yet. Send people to ", judgeLink, "."),
    hasNoTargets &&
      h("p.banner.warm", {}, "These pairs have no known targets, so accuracy is unavailable."),
  ];
}

function showReport(report, notice) {
  const content = [
    notice && h("p.banner.bad", { id: "notice", role: "alert" }, notice),
    lastWarning && h("p.banner.bad", { id: "undone", role: "alert" }, lastWarning),
    report.warning && h("p.banner.bad", {}, report.warning),
    reportHeading(report),
    reportNotes(report),
    headlineFigures(report),
    h("div.charts", {}, scoreSection(report), coverageChart(report), positionChart(report)),
    participantSection(report),
    pairSection(report.name, "Most disputed pairs", report.disputed),
    pairSection(report.name, "Most flagged pairs", report.flagged),
  ];
  renderAndRefocusById(() => fill($("page"), content));
}

addEventListener("hashchange", () => {
  secret = secretInLink() || secret;
  load();
});
load();
