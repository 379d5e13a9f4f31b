// One row in a dialog: its findings, its series, its place among all rows, and similar rows.

const pointOf = (row) => ({ values: row.values, name: `Row ${row.label}`, kind: row.flagged ? "" : "calm", meaning: row.flagged ? "Flagged" : "Not flagged" });

// The places at which the line starts anew, after a wait far longer than most.
function breaksIn(times) {
  const waits = times.slice(1).map((time, at) => time - times[at]);
  const usual = [...waits].sort((a, b) => a - b)[Math.floor(0.75 * (waits.length - 1))];
  return waits.flatMap((wait, at) => (wait > 3.01 * usual ? [at + 1] : []));
}

// `rowTime` is that of the open row, since all the rows of a stretch share one series.
function seriesChart(holder, series, rowTime) {
  const { column, axis, values, marked } = series;
  const origin = series.is_relative ? rowTime : 0;
  const [times, here] = [series.times.map((time) => time - origin), rowTime - origin];
  const plot = chart(holder, paddedAxis(axis, times), paddedAxis(column, values), `${column} through time`);
  const [x, y] = [(time) => plot.x(plot.across.share(time)), (value) => plot.y(plot.up.share(value))];
  const breaks = breaksIn(times);
  for (const at of breaks) plot.add("rect", { class: "void", x: x(times[at - 1]), width: x(times[at]) - x(times[at - 1]), y: plot.y(1), height: plot.y(0) - plot.y(1) });
  [0, ...breaks].forEach((first, at) => {
    const [someTimes, someValues] = [times, values].map((all) => all.slice(first, breaks[at]));
    if (someTimes.length > 1) plot.line(someTimes, someValues);
    else plot.add("circle", { class: "shade", cx: x(times[first]), cy: y(values[first]), r: 2 });
  });
  for (const place of marked) plot.mark(times[place], values[place], `${column} is ${number(values[place])}`);
  // A long stretch is thinned, and its value is the same throughout.
  const nearest = marked.reduce((a, b) => (Math.abs(times[b] - here) < Math.abs(times[a] - here) ? b : a));
  plot.add("circle", { class: "here", cx: x(here), cy: y(values[nearest]), r: 8 });
  plot.key("line", "The series");
  plot.key("dot", "The finding");
  plot.key("dot", "This row", "here");
  if (breaks.length) plot.key("band", "No readings", "void");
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
  const figures = (row.series ?? []).map(([place, time]) => ["series", `${content.series[place].column} around this row`, (holder) => seriesChart(holder, content.series[place], time)]);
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
