// The findings and the rows that the page holds, and the sets of them that can be listed.

const { columns } = content;
const rows = new Map(content.rows.map(([label, score, flagged, cells, rest]) => [label, { label, score, flagged, cells, ...rest }]));

// `line` is a finding's line of the findings file, as the run wrote it.
const findings = content.marks.map((column, place) => {
  const line = Object.fromEntries(content.file.columns.map(({ name, values, codes }) => [name, values[codes ? codes[place] : place % values.length]]));
  return { place, line, column, row: rows.get(Number(line.row)), why: line.why, flagged: line.flagged === "true" };
});
const ofRows = findings.filter((finding) => finding.row);
for (const row of rows.values()) row.findings = [];
for (const finding of ofRows) finding.row.findings.push(finding);

// A row that is only rare has reasons. They mark cells as findings do, and have no line.
const reasons = [...rows.values()].flatMap((row) => {
  const own = (row.reasons ?? []).map(([name, why]) => ({ row, why, flagged: false, column: columns.findIndex((column) => column.name === name) }));
  row.findings.push(...own);
  return own;
});

const tabs = [
  { name: "Flagged", text: "Flagged rows", findings: ofRows.filter((finding) => finding.flagged) },
  { name: "Not flagged", text: "Findings that flag no row", findings: ofRows.filter((finding) => !finding.flagged) },
  { name: "Only rare", text: "The rarest rows that have no finding", findings: reasons },
].filter((tab) => tab.findings.length);
const withFindings = (scope) => ({ ...scope, findings: scope.findings.map((place) => findings[place]) });
const [causes, rules] = [content.causes.map(withFindings), content.rules.map(withFindings)];
const scopes = [...tabs, ...causes, ...rules];
for (const rule of rules) for (const finding of rule.findings) finding.rule = rule;

// A cell's text, or undefined if the page does not hold it.
const textOf = (row, column) => columns[column].values[row.cells[column]];

function groupedBy(some, keyOf) {
  const groups = new Map();
  for (const finding of some) {
    const key = keyOf(finding);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(finding);
  }
  return groups;
}

const byRow = (some) => groupedBy(some, (finding) => finding.row);

// Its marked cells. A finding about a whole row marks the row's number.
const markCount = (some) => new Set(some.map(({ row, column }) => `${row.label} ${column}`)).size;
