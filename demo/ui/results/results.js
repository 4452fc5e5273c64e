// The researcher's page. The secret comes from after the link's #, which no server or proxy logs.
// Every action takes its study from the report that it was drawn with, never from the settings.

import { $, button, counted, fill, h, option, toast } from "../common/dom.js";
import { ask, download, latest, query, send } from "../common/net.js";
import { countCharts, figures, fixed, percent, scoreChart } from "./charts.js";
import { stored } from "../common/local-value.js";
import { openViewer } from "../common/viewer.js";

const DEFAULTS = { study: "", composer: "", max_failed_checks: "0", min_seconds: "1" };
const POLL_MS = 700;
const link = new URLSearchParams(location.search);
const typedSecret = stored("cirplant-secret", "sessionStorage");
let secret = linkedSecret() || (typedSecret.get() ?? "");
let settings = Object.fromEntries(Object.entries(DEFAULTS).map(([name, value]) => [name, link.get(name) ?? value]));
let shown = null; // The report on the page, and the settings that it was made with.
let undone = null; // What the last withdrawal or closing could not reach.

const options = () => ({ headers: { "x-secret": encodeURIComponent(secret) } });
const complain = (error) => toast(error.message);
const fetchReport = (wanted) => ask(`api/results${query(wanted)}`, options());
// Without the composer, which can be slow and so follows by itself.
const latestReport = latest((wanted) => fetchReport({ ...wanted, composer: "" }));

function linkedSecret() {
  try {
    return decodeURIComponent(location.hash.slice(1));
  } catch {
    return location.hash.slice(1);
  }
}

// The address holds the settings, so that a reload or a bookmark keeps them.
function remember(changes) {
  settings = { ...settings, ...changes };
  const changed = Object.entries(settings).filter(([name, value]) => value !== DEFAULTS[name]);
  history.replaceState(null, "", query(Object.fromEntries(changed)) + location.hash);
}

async function load(changes = {}) {
  remember(changes);
  $("page").setAttribute("aria-busy", "true");
  try {
    const report = await latestReport(settings);
    remember({ study: report.name, composer: settings.composer in report.offered_composers ? settings.composer : "" });
    shown = { report, settings };
    render(report);
  } catch (error) {
    if (error.status === 403) lock(secret && error.message);
    else if (!shown) failure(error.message);
    else {
      remember(shown.settings);
      render(shown.report, error.message);
    }
  }
  $("page").setAttribute("aria-busy", "false");
}

function failure(problem) {
  fill($("page"), h("div.card.column.lock", {}, h("h2", {}, "These results cannot be shown"), h("p.banner.bad", {}, problem),
    h("div.row", {}, button("Try again", () => load()), button("Reset the settings", () => load(DEFAULTS)))));
}

function lock(problem) {
  const field = h("input.field", { type: "password", required: true, "aria-label": "The researcher's secret" });
  const onsubmit = (event) => {
    event.preventDefault();
    secret = field.value.trim();
    typedSecret.set(secret);
    history.replaceState(null, "", location.pathname + location.search); // A reload would prefer the link's wrong secret.
    load();
  };
  fill($("page"), h("form.card.column.lock", { onsubmit }, h("h2", {}, "Results are for the researcher"),
    h("p.soft", {}, "Open the researcher's link that cirplant printed when it started, or enter the secret."),
    problem && h("p.banner.bad", {}, problem), field, h("button.button.primary", {}, "Open"),
    h("a", { href: "./" }, "Back to the front page")));
}

// The composer's score repaints this chart alone, and only while the chart is on the page.
function scoresBesideComposer(report) {
  const holder = h("div.scores");
  const status = h("div.column.fine", { role: "status" });
  const choose = ({ target }) => {
    remember({ composer: target.value });
    shown.settings = { ...shown.settings, composer: target.value };
    holder.replaceWith(scoresBesideComposer(report));
    $("composer").focus();
  };
  const { composer } = shown.settings;
  const menu = h("select", { id: "composer", "aria-label": "A composer to set beside the people", onchange: choose },
    option("", "Set a composer beside them…", composer),
    report.offered_composers.map((title, number) => option(String(number), title, composer)));
  fill(holder, scoreChart(report, menu, status));
  if (composer) {
    showProgress(status, report.name, report.offered_composers[composer]);
    fetchReport({ ...shown.settings, study: report.name }).then(
      ({ composers }) => holder.isConnected && keepingFocus(() => fill(holder, scoreChart({ ...report, composers }, menu))),
      (error) => status.replaceWith(h("p.banner.bad", {}, error.message)));
  }
  return holder;
}

function showProgress(status, study, title) {
  const bar = h("progress", { "aria-label": "Scoring the composer" });
  const label = h("span", {}, `Scoring ${title}…`);
  const poll = async () => {
    if (!status.isConnected) return;
    const { progress } = await ask(`api/results/progress${query({ study })}`, options()).catch(() => ({}));
    if (progress?.done) {
      Object.assign(bar, { max: progress.total, value: progress.done });
      fill(label, `${progress.stage}: ${progress.done} of ${progress.total}`);
    }
    setTimeout(poll, POLL_MS);
  };
  fill(status, bar, label);
  setTimeout(poll, POLL_MS);
}

// A warning means that the job is not done everywhere, so it stays until the next one.
async function act({ route, study, json = {}, question, done }) {
  if (!confirm(question)) return;
  toast("Working…");
  try {
    const { warning } = await ask(`api/results/${route}${query({ study })}`, { ...options(), json });
    undone = warning && `${study}: ${warning}`;
    toast(warning ? "Not done everywhere. See the notice at the top." : done);
    if (warning) scrollTo(0, 0);
    await load();
  } catch (error) {
    complain(error);
  }
}

const withdraw = (study, participant) => act({
  route: "withdraw", study, json: { participant },
  question: `Delete all of ${participant}'s data from the study “${study}”? This cannot be undone.`,
  done: `Deleted ${participant}'s data from ${study}.`,
});

const close = (study) => act({
  route: "close", study,
  question: `Close the study “${study}”? It will take no more answers, and cannot be opened again.`,
  done: `Closed ${study}.`,
});

function rule(name, label, step) {
  // The field's value is empty for what the browser cannot read. The server says what is wanted.
  const onchange = ({ target }) => load({ [name]: target.value || "NaN" });
  return h("label.row.fine", {}, label, h("input.field.number", { id: name, type: "number", min: 0, step, value: settings[name], onchange }));
}

function people({ name, participants, exclusion_rules }) {
  const row = (each) => h(each.excluded ? "tr.excluded" : "tr", {},
    [each.id, String(each.judgments), percent(each.accuracy), fixed(each.median_seconds), `${each.failed_checks} of ${each.checks}`, each.excluded,
      button("Withdraw", () => withdraw(name, each.id))].map((cell) => h("td", {}, cell)));
  return h("section.card.column", {}, h("h2", {}, counted(participants.length, "participant")),
    h("p.fine", {}, exclusion_rules),
    h("div.row", {}, rule("max_failed_checks", "Failed checks allowed", 1), rule("min_seconds", "Least median seconds", 0.1)),
    participants.length > 0 && h("div.scroll", {}, h("table", {},
      h("tr", {}, ["Participant", "Judgments", "Accuracy", "Median seconds", "Failed checks", "Excluded", ""].map((title) => h("th", {}, title))),
      participants.map(row))));
}

// An <img> cannot send the secret, so the picture is fetched first.
function picture(study, id) {
  const image = h("img", { alt: id });
  send(`api/results/picture${query({ study, id })}`, options())
    .then(async (response) => (image.src = URL.createObjectURL(await response.blob())), () => {});
  return image;
}

function sixPictures(study, { item, votes }) {
  const captionOf = (id) => `${counted(votes[id] ?? 0, "vote")}${id === item.target ? " · target" : ""}`;
  const six = [item.reference, ...item.candidates].map((id, place) =>
    ({ id, image: picture(study, id), caption: place ? captionOf(id) : "reference" }));
  const enlarge = (place) => {
    const pictures = six.map(({ id, image, caption }) => ({ source: image.src, name: `${id} (${caption})` }));
    openViewer(pictures, place, { held: pictures[0] });
  };
  return h("div.pair", {}, six.map(({ id, image, caption }, place) => h(id === item.target ? "figure.target" : "figure", {},
    h("button", { type: "button", "aria-label": `Enlarge ${id}`, onclick: () => enlarge(place) }, image),
    h("figcaption.fine", {}, caption))));
}

function debated(study, title, pairs) {
  return pairs.length > 0 && h("section.card.column", {}, h("h2", {}, title), pairs.map((each) => [
    h("p", {}, `“${each.item.sentence}” `, h("span.fine", {}, `pair ${each.item.id}${each.flags ? `, ${counted(each.flags, "flag")}` : ""}`)),
    sixPictures(study, each),
  ]));
}

function heading({ name, closed, practice, studies }) {
  const exporter = (label, format, suffix) =>
    button(label, () => download(`api/results/export${query({ study: name, format })}`, `${name}.${suffix}`, options()).catch(complain));
  const onchange = ({ target }) => load({ study: target.value });
  return h("div.row", {}, h("h1", {}, name), h("span.soft", { id: "state" }, closed ? "closed" : "open"),
    !closed && !practice && button("Close study", () => close(name)),
    h("span.row.push", {},
      studies.length > 1 && h("select", { id: "study", "aria-label": "Study", onchange }, studies.map((each) => option(each, each, name))),
      button("Refresh", () => load()), exporter("CSV", "csv", "csv"), exporter("JSON Lines", "jsonl", "jsonl"), exporter("Votes for the test server", "server", "json")));
}

function keepingFocus(repaint) {
  const { id } = document.activeElement;
  repaint();
  if (id) $(id)?.focus({ preventScroll: true });
}

function render(report, notice) {
  const { name, judgments, copied } = report;
  keepingFocus(() => fill($("page"),
    notice && h("p.banner.bad", { id: "notice", role: "alert" }, notice),
    undone && h("p.banner.bad", { id: "undone", role: "alert" }, undone),
    report.warning && h("p.banner.bad", {}, report.warning),
    heading(report),
    copied && h("p.fine", {}, `Last copied to the store at ${new Date(1000 * copied).toLocaleTimeString()}.`),
    !judgments && !report.closed && h("p.banner", {}, "No judgments yet. Send people to ", h("a", { href: `judge${query({ study: name })}` }, "the judging page"), "."),
    judgments > 0 && report.recall_subset_at_1 == null && h("p.banner.warm", {}, "These pairs have no known targets, so accuracy is unavailable."),
    figures(report), h("div.charts", {}, scoresBesideComposer(report), countCharts(report)), people(report),
    debated(name, "Most disputed pairs", report.disputed), debated(name, "Most flagged pairs", report.flagged)));
}

addEventListener("hashchange", () => {
  secret = linkedSecret() || secret;
  load();
});
load();
