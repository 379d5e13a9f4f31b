// The findings file, spelled as --findings spells it, with the reader's decisions.

const [FORMULA, HARMLESS] = [content.file.formula, content.file.harmless].map((pattern) => new RegExp(pattern));

function csvCell(text, isText) {
  if (text === null || !isText) return text ?? "";
  const guard = FORMULA.test(text) && !HARMLESS.test(text) ? "'" : "";
  return `"${guard}${text.replaceAll('"', '""')}"`;
}

function findingsFile() {
  const fields = content.file.columns;
  const lines = findings.map((finding) => {
    const line = { ...finding.line, ...decisionOf(finding) };
    return fields.map(({ name, is_text }) => csvCell(line[name], is_text));
  });
  return [fields.map(({ name }) => name), ...lines].map((cells) => `${cells.join(",")}\n`).join("");
}

function download() {
  const unfinished = findings.find(isUnfinished);
  if (unfinished) {
    byId("tally").textContent = `Row ${unfinished.row.label} needs a replacement for ${unfinished.line.column}.`;
    openRow(unfinished.row);
    byId("detail").querySelector('[aria-invalid="true"]').focus();
    return;
  }
  const href = URL.createObjectURL(new Blob([findingsFile()], { type: "text/csv" }));
  html("a", { href, download: "findings.csv" }).click();
  view.isUnsaved = false;
  remember();
}

function showTally() {
  const counts = {};
  for (const finding of findings) counts[decisionOf(finding).action] = (counts[decisionOf(finding).action] ?? 0) + 1;
  const words = { replace: "to replace", blank: "to blank", drop: "to drop", keep: "kept", review: "undecided" };
  const parts = Object.entries(words).filter(([action]) => counts[action]);
  byId("tally").textContent = parts.map(([action, text]) => `${grouped(counts[action])} ${text}`).join(" · ");
}

function offerDownload() {
  const isPartial = content.held_rows < content.rows_with_findings;
  byId("footer").hidden = byId("next").hidden = !findings.length;
  byId("download").textContent = `Download ${isPartial ? "only these " : ""}${counted(findings.length, "finding")}`;
  byId("download").onclick = download;
  addEventListener("beforeunload", (event) => {
    if (view.isUnsaved) event.preventDefault();
  });
  showTally();
}
