// The findings file, spelled as --findings spells it, with the reader's decisions.

const [FORMULA, HARMLESS] = [content.file.formula, content.file.harmless].map((pattern) => new RegExp(pattern));

function csvCell(text, isText) {
  if (text === null || !isText) return text ?? "";
  const guard = FORMULA.test(text) && !HARMLESS.test(text) ? "'" : "";
  return `"${guard}${text.replaceAll('"', '""')}"`;
}

// An undecided line keeps the run's suggestion, and never a value that was typed and given up.
function decidedLine(finding) {
  const { action, replacement } = decisionOf(finding);
  return { ...finding.line, action, replacement: { replace: replacement, review: finding.line.replacement }[action] ?? null };
}

// A line with neither a row nor an id accepts its value in any row.
function linesKeptEverywhere() {
  const values = groupedBy(ofRows.filter((finding) => decisionOf(finding).everywhere), valueKey);
  return [...values.values()].map(([{ line }]) => ({ column: line.column, value: line.value, kind: line.kind, why: "kept in any row", action: "keep" }));
}

// The keeps of earlier reviews, but for those that would contradict a change in this one.
function carriedLines() {
  const target = ({ row, id, column, value }) => JSON.stringify(row === null ? [id, column, value] : [row, column]);
  const changes = findings.filter(isChanging).map(({ line }) => line);
  const changed = new Set(changes.map(target));
  const sweptColumns = new Set(changes.filter(({ row }) => row === null).map(({ column }) => column));
  // A row number from another table would spare whichever cell now has that number.
  const isInTheWay = (line) => changed.has(target(line)) || (line.is_misplaced && sweptColumns.has(line.column));
  return content.carried.lines.filter((line) => !isInTheWay(line)).map((line) => ({ ...line, why: "kept in an earlier review", action: "keep" }));
}

function findingsFile() {
  const fields = content.file.columns;
  const lines = [...findings.map(decidedLine), ...linesKeptEverywhere(), ...carriedLines()];
  const records = lines.map((line) => fields.map(({ name, is_text }) => csvCell(line[name] ?? null, is_text)));
  return [fields.map(({ name }) => name), ...records].map((cells) => `${cells.join(",")}\n`).join("");
}

function pointOut(finding) {
  const { row, line } = finding;
  const need = decisionOf(finding).replacement ? "another replacement" : "a replacement";
  byId("tally").textContent = `${row ? `Row ${row.label}` : "The table"} needs ${need} for ${line.column}.`;
  if (row) openRow(row);
  byId(row ? "detail" : "general").querySelector('[aria-invalid="true"]').focus();
}

function save(name, type, text) {
  html("a", { href: URL.createObjectURL(new Blob([text], { type })), download: name }).click();
}

function download() {
  const unfinished = findings.find(problemOf);
  if (unfinished) {
    pointOut(unfinished);
    return;
  }
  save("findings.csv", "text/csv", findingsFile());
  view.isUnsaved = false;
  remember();
}

function showTally() {
  const counts = {};
  for (const finding of findings) counts[decisionOf(finding).action] = (counts[decisionOf(finding).action] ?? 0) + 1;
  const words = { replace: "to replace", blank: "to blank", drop: "to drop", keep: "kept", review: "undecided" };
  const parts = Object.entries(words).filter(([action]) => counts[action]);
  const texts = parts.map(([action, text]) => `${grouped(counts[action])} ${text}`);
  if (content.carried.lines.length) texts.push(`${grouped(carriedLines().length)} kept earlier`);
  byId("tally").textContent = texts.join(" · ");
}

function offerDownload() {
  const isPartial = content.held_rows < content.rows_with_findings;
  byId("download").hidden = byId("next").hidden = !findings.length && !content.carried.lines.length;
  byId("download").textContent = findings.length ? `Download ${isPartial ? "only these " : ""}${counted(findings.length, "finding")}` : "Download";
  byId("download").onclick = download;
  byId("undo").onclick = undo;
  addEventListener("beforeunload", (event) => {
    if ((view.isUnsaved && findings.length) || (view.hasUnsavedRules && chosenRules().length)) event.preventDefault();
  });
  showTally();
}
