// The table of rows, with their findings and their marked cells.

const [FIRST_ROWS, MORE_ROWS] = [20, 200];

// A column's values are in their true order, so a cell's code sorts it. The blank has code 0.
const sortKey = (row, by) => (by === "label" || by === "score" ? row[by] : row.cells[by] || null);

// A row that the search names comes first.
function sorted(listed) {
  const isNamed = namingTest(view.query);
  const keyed = [...listed].map(([row, own]) => [sortKey(row, view.sortedBy), row, own.some(isNamed)]);
  keyed.sort(([a, , isA], [b, , isB]) => isB - isA || (a === null) - (b === null) || view.direction * (a - b));
  return keyed.map(([, row]) => row);
}

// The id and the columns with most marks come first, where they are seen without scrolling.
// The marks of the `leading` findings count before all others.
function columnOrder(some, leading = []) {
  const marks = columns.map((_, column) => (column === content.id_column ? Number.MAX_VALUE : 0));
  for (const { column } of some) if (column >= 0) marks[column] += 1;
  for (const { column } of leading) if (column >= 0) marks[column] += some.length;
  return [...columns.keys()].sort((a, b) => marks[b] - marks[a]);
}

function markOf(own, column) {
  const here = own.filter((finding) => finding.column === column);
  return !here.length ? "" : here.some((finding) => finding.flagged) ? "marked" : "marked calm";
}

function cellOf(row, column, own) {
  const [text, mark] = [textOf(row, column), markOf(own, column)];
  const kinds = ["cell", mark, columns[column].is_text && "text", column === content.id_column && "id", text === undefined && "absent", text === "" && "blank", text?.length > 25 && "long"];
  const title = text === undefined ? "The page does not hold this cell" : text.length > 25 && text;
  return html("td", { class: kinds.filter(Boolean).join(" "), "data-name": columns[column].name, title }, text === "" ? "blank" : (text ?? "·"));
}

function heading(name, by, kind = "") {
  const onclick = () => {
    view.direction = view.sortedBy === by ? -view.direction : 1;
    view.sortedBy = by;
    drawReview();
    byId(`sort-${by}`).focus();
  };
  const order = view.sortedBy === by && (view.direction > 0 ? "ascending" : "descending");
  return html("th", { scope: "col", class: kind, "aria-sort": order }, html("button", { id: `sort-${by}`, onclick }, name));
}

function drawTable(some, most) {
  const listed = byRow(some);
  const oddest = [...listed.keys()].sort((a, b) => b.score - a.score).slice(0, FIRST_ROWS);
  const order = columnOrder(some, oddest.flatMap((row) => listed.get(row)));
  const line = (row) => {
    const own = listed.get(row);
    const opener = html("button", { class: "link", "aria-haspopup": "dialog", onclick: () => openRow(row) }, String(row.label));
    return html("tr", {},
      html("td", { class: markOf(own, -1), "data-name": "row" }, opener),
      html("td", { class: "score", "data-name": "score" }, row.score === null ? "" : number(row.score, 3)),
      html("td", { class: "findings text" }, ...own.map(findingItem)),
      ...order.map((column) => cellOf(row, column, own)));
  };
  const first = [heading("Row", "label"), heading("Score", "score"), html("th", { scope: "col", class: "text why" }, "Why, and what to do")];
  const others = order.map((column) => heading(columns[column].name, column, columns[column].is_text ? "text" : ""));
  byId("rows").tHead.replaceChildren(html("tr", {}, ...first, ...others));
  refill(byId("rows").tBodies[0], sorted(listed).slice(0, most).map(line));
  byId("listing").hidden = !listed.size;
  return listed.size;
}
