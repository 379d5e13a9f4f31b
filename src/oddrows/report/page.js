// The page's tables and controls.

const byId = (id) => document.getElementById(id);
const content = JSON.parse(byId("content").textContent);
const { names, rows } = content;
const decoded = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
const background = content.background.map(decoded);
const view = { sortedBy: 1, direction: -1, chosen: null };

const fields = [
  { name: content.label_name, of: (row) => row.label },
  { name: content.score_name, of: (row) => row.score, digits: content.curve ? 4 : 12 },
  ...(content.curve ? [{ name: "Why", of: (row) => row.why, style: "text wrap why" }] : []),
  ...names.map((name, column) => ({ name, column, of: (row) => row.values[column] })),
  ...content.other_names.map((name, place) => ({ name, of: (row) => row.others[place], style: "text" })),
];
const shown = (field, row) => (field.style ? field.of(row) : number(field.of(row), field.digits ?? 10));
const expected = (row, column) => row.blamed.find(([blamed]) => blamed === column)?.[1];

function valueCell(row, column) {
  const instead = expected(row, column);
  const text = number(row.values[column]);
  if (instead === undefined) return html("td", {}, text);
  return html("td", { class: "blamed" }, text, html("small", {}, `expected ${instead}`));
}

function drawHeadings() {
  const cells = fields.map((field, place) => {
    const cell = html("th", { scope: "col", class: field.style ? "text" : "" }, html("button", {}, field.name));
    cell.onclick = () => {
      view.direction = view.sortedBy === place ? -view.direction : 1;
      view.sortedBy = place;
      drawRows();
    };
    return cell;
  });
  byId("rows").tHead.append(html("tr", {}, ...cells));
}

function drawRows() {
  const wanted = byId("search").value.trim().toLowerCase();
  const { of } = fields[view.sortedBy];
  const found = rows.filter((row) => fields.some((field) => shown(field, row).toLowerCase().includes(wanted)));
  found.sort((a, b) => (of(a) === null) - (of(b) === null) || view.direction * ((of(a) > of(b)) - (of(a) < of(b))));
  byId("rows").querySelectorAll("th").forEach((cell, place) => {
    cell.setAttribute("aria-sort", place !== view.sortedBy ? "none" : view.direction > 0 ? "ascending" : "descending");
  });
  byId("matches").textContent = wanted ? `${found.length} of ${rows.length} match.` : "";
  byId("rows").tBodies[0].replaceChildren(...found.map(tableRow));
}

function tableRow(row) {
  const cells = fields.map((field, place) => {
    if (field.column !== undefined) return valueCell(row, field.column);
    const text = shown(field, row);
    return html("td", { class: field.style ?? "" }, place === 0 && row.similar ? html("button", {}, text) : text);
  });
  row.node = html("tr", { class: row === view.chosen ? "chosen" : "" }, ...cells);
  if (row.similar) row.node.onclick = () => choose(row);
  return row.node;
}

function choose(row) {
  view.chosen?.node.classList.remove("chosen");
  view.chosen = row;
  row.node.classList.add("chosen");
  byId("detail").hidden = false;
  byId("detail-title").textContent = `Row ${row.label}${row.flagged ? "" : " (not flagged)"}`;
  byId("detail-why").textContent = row.why;
  const order = [...new Set([...row.blamed.map(([column]) => column), ...names.keys()])];
  const headings = ["Column", "This row", ...row.similar.map((_, place) => `Similar ${place + 1}`)];
  const line = (column) =>
    html("tr", {}, html("th", { scope: "row", class: "text" }, names[column]), valueCell(row, column),
      ...row.similar.map((values) => html("td", {}, number(values[column], 6))));
  byId("similar").replaceChildren(
    html("thead", {}, html("tr", {}, ...headings.map((text, place) => html("th", { scope: "col", class: place ? "" : "text" }, text)))),
    html("tbody", {}, ...order.map(line)),
  );
  drawCharts();
  byId("detail").scrollIntoView({ block: "nearest" });
}

function pairChart(holder, [up, across], bins) {
  const axes = [across, up].map((column) => linearAxis(names[column], ...content.ranges[column]));
  const plot = chart(holder, ...axes, `${names[up]} against ${names[across]}`);
  shade(plot, bins[across], bins[up], content.bins[across], content.bins[up]);
  return plot;
}

function drawDensity(holder, pair, marked) {
  const plot = pairChart(holder, pair, background);
  for (const row of [...marked].sort((a, b) => (a === view.chosen) - (b === view.chosen))) {
    const [up, across] = pair.map((column) => row.values[column]);
    if (up === null || across === null) continue;
    const tip = `${content.label_name} ${row.label}: ${number(across)}, ${number(up)}`;
    const kind = `${row.flagged ? "" : "calm"} ${row === view.chosen ? "chosen" : ""}`;
    const mark = plot.mark(across, up, tip, kind, row === view.chosen ? 7 : 4.5);
    if (row.similar) mark.onclick = () => choose(row);
  }
}

function drawCurve() {
  const { ranks, scores, threshold } = content.curve;
  const [low, high] = [Math.min(threshold, ...scores), Math.max(threshold, ...scores)];
  const across = wideAxis("Rank (log scale)", 1, ranks.at(-1), 0.01);
  const up = wideAxis("Score (compressed scale)", low, high, Math.abs(threshold) / 8 || 1);
  const plot = chart(byId("curve"), across, up, "Scores by rank, with the cut-off");
  const points = ranks.map((rank, place) => `${plot.x(across.share(rank))},${plot.y(up.share(scores[place]))}`);
  plot.add("polyline", { class: "line", points: points.join(" ") });
  const level = plot.y(up.share(threshold));
  plot.add("line", { class: "cut", x1: plot.x(0), x2: plot.x(1), y1: level, y2: level });
  const side = up.share(threshold) > 0.9 ? 16 : -6;
  plot.add("text", { x: plot.x(1), y: level + side, "text-anchor": "end" }, `cut-off ${number(threshold, 4)}`);
}

function scatter(holder, points, titles) {
  const axes = titles.map((title, place) => paddedAxis(title, points.map((point) => point[place])));
  return chart(holder, ...axes, `${titles[1]} against ${titles[0]}`);
}

function drawSeries(excerpts) {
  const figures = excerpts.map(({ column }) => html("figure", {}, html("figcaption", {}, `${column} around this row`), html("div")));
  byId("detail-series").replaceChildren(...figures);
  figures.forEach((figure, place) => seriesChart(figure.lastChild, excerpts[place]));
}

function drawCharts() {
  const pair = [Number(byId("up").value), Number(byId("across").value)];
  if (names.length) drawDensity(byId("density"), pair, rows);
  if (names.length && view.chosen) drawDensity(byId("detail-chart"), view.chosen.pair, [view.chosen]);
  if (view.chosen) drawSeries(view.chosen.series);
  if (content.curve) drawCurve();
  if (content.cells) pairChart(byId("cells"), pair, content.cells.map(decoded));
  if (content.grid_search) {
    const plot = scatter(byId("grid"), content.grid_search, ["Intervals", "Non-empty cells"]);
    content.grid_search.forEach(([intervals, cells], pass) => {
      plot.mark(intervals, cells, `${intervals} intervals give ${cells} cells`, "calm");
      plot.add("text", { x: plot.x(plot.across.share(intervals)) + 7, y: plot.y(plot.up.share(cells)) + 4 }, String(pass + 1));
    });
  }
  if (content.front) {
    const plot = scatter(byId("front"), content.front, ["Spread within clusters (lower is better)", "Distance between clusters"]);
    [...content.front].sort((a, b) => a[2] - b[2]).forEach(([spread, apart, third], place) => {
      const isBest = place === content.front.length - 1;
      plot.mark(spread, apart, `${content.front_third} ${number(third, 3)}`, isBest ? "" : "calm", isBest ? 7 : 3.5);
    });
  }
}

["up", "across"].forEach((id, place) => {
  byId(id).append(...names.map((name, column) => html("option", { value: column }, name)));
  byId(id).value = content.pair[place];
  byId(id).onchange = drawCharts;
});
byId("search").oninput = drawRows;
addEventListener("resize", drawCharts);
drawHeadings();
drawRows();
drawCharts();
