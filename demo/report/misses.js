// Why a target was not first: the sentence as it was read, and its terms beside the winner's.

const ROLE_TITLES = { keep: "keep", change: "change", remove: "remove", replace: "instead of" };

function readPartChip([role, text, takenAs]) {
  let meaning = "";
  if (takenAs !== text) meaning = takenAs ? ` → ${takenAs}` : " (not used)";
  const words = h("bdi", null, text + meaning);
  return h("span.chip", { "data-role": role }, h("b", null, ROLE_TITLES[role] ?? role), words);
}

function readingRow(reading) {
  if (!reading) return null;
  const title = reading.length ? "Read as" : "Nothing was read in the sentence.";
  return h("div.row.reading", null, h("span.fine", null, title), reading.map(readPartChip));
}

function formatLogOdds(value, plus = "") {
  const digits = Math.abs(value).toFixed(2);
  if (Number(digits) === 0) return digits;
  return value < 0 ? `−${digits}` : plus + digits;
}

function termRow([term, ofTarget, ofWinner]) {
  const difference = ofTarget - ofWinner;
  let kind = "td";
  if (Math.abs(difference) >= 0.005) kind = difference < 0 ? "td.behind" : "td.ahead";
  return h(
    "tr",
    null,
    h("th", { scope: "row" }, term),
    h("td", null, formatLogOdds(ofTarget)),
    h("td", null, formatLogOdds(ofWinner)),
    h(kind, null, formatLogOdds(difference, "+")),
  );
}

function missTable(answer, scope) {
  const miss = answer.misses[scope];
  if (!miss) return null;
  const heading = (...content) => h("th", { scope: "col" }, content);
  const header = h(
    "tr",
    null,
    heading(h("b", null, `In the ${scope}`), h("small", null, `rank ${formatCount(answer[scope])}`)),
    heading(hasPictures && tile(miss.target, { isRight: true }), "target"),
    heading(hasPictures && tile(miss.winner, {}), "winner"),
    heading("difference"),
  );
  const sumOf = (column) => miss.terms.reduce((sum, term) => sum + term[column], 0);
  return h(
    "table.miss",
    { "data-scope": scope },
    h("thead", null, header),
    h("tbody", null, miss.terms.map(termRow)),
    miss.terms.length > 1 && h("tfoot", null, termRow(["sum", sumOf(1), sumOf(2)])),
  );
}

// Null for an answer that was first everywhere, or that its terms do not explain.
function missesBlock(answer, isOpen) {
  const { misses } = answer;
  if (!(misses?.reading || misses?.gallery || misses?.subset)) return null;
  const tables = h("div.misses", null, missTable(answer, "gallery"), missTable(answer, "subset"));
  const block = h("details.why", null, h("summary", null, "Why not first?"), readingRow(misses.reading), tables);
  block.open = isOpen;
  return block;
}
