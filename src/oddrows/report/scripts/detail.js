// One row in a dialog: its findings, its series, its place among all rows, and similar rows.

const pointOf = (row) => ({ values: row.values, name: `Row ${row.label}`, kind: row.flagged ? "" : "calm", meaning: row.flagged ? "Flagged" : "Not flagged" });

function seriesChart(holder, { column, axis, times, values, marked }) {
  const plot = chart(holder, paddedAxis(axis, times), paddedAxis(column, values), `${column} through time`);
  plot.line(times, values);
  for (const place of marked) plot.mark(times[place], values[place], `${column} is ${number(values[place])}`);
  plot.key("line", "The series");
  plot.key("dot", "The finding");
}

function similarTable(holder, row) {
  const shown = [row, ...(row.similar ?? []).map((label) => rows.get(label))];
  const line = (column) =>
    html("tr", {}, html("th", { scope: "row", class: "text" }, columns[column].name), ...shown.map((one) => cellOf(one, column, one === row ? row.findings : [])));
  const headings = shown.map((one) => html("th", { scope: "col" }, `Row ${one.label}`));
  const held = columnOrder(row.findings).filter((column) => textOf(row, column) !== undefined);
  const table = html("table", { id: "similar" },
    html("thead", {}, html("tr", {}, html("th", { scope: "col", class: "text" }, "Column"), ...headings)),
    html("tbody", {}, ...held.map(line)));
  holder.append(html("div", { class: "scroll tall", tabindex: 0, role: "region", "aria-label": "The row's cells" }, table));
  if (held.length < columns.length) holder.append(html("p", { class: "quiet" }, "To stay small, the page holds only these cells of this row."));
}

function drawFigures() {
  const { row } = byId("detail");
  const figures = (row.series ?? []).map((place) => content.series[place]).map((series) => ["series", `${series.column} around this row`, (holder) => seriesChart(holder, series)]);
  if (row.pair && !row.series) figures.push(["place", "Its place among all rows", (holder) => densityChart(holder, row.pair, [pointOf(row)], 6.5)]);
  figures.push(["cells", row.similar?.length ? "Beside ordinary rows with similar numbers" : "Its cells", (holder) => similarTable(holder, row)]);
  const nodes = figures.map(([kind, caption]) => html("figure", { class: kind }, html("figcaption", {}, caption), html("div")));
  byId("detail-figures").replaceChildren(...nodes);
  figures.forEach(([, , draw], place) => draw(nodes[place].lastChild));
}

// A modal dialog takes the focus, and gives it back to the row's button when it closes.
function openRow(row) {
  const dialog = Object.assign(byId("detail"), { row });
  byId("detail-title").textContent = `Row ${row.label}${row.flagged ? "" : " (not flagged)"}`;
  byId("detail-findings").replaceChildren(...row.findings.map(findingItem));
  dialog.showModal();
  drawFigures();
  dialog.scrollTop = 0;
}

byId("close").onclick = () => byId("detail").close();
