// Start the page of a clustering.

function drawClusters() {
  const heading = (name) => html("th", { scope: "col" }, name, !content.chosen.includes(name) && html("small", {}, "not chosen"));
  // A reference point is no cell of the input, so it is rounded, but never above its cents.
  const rounded = (value) => number(value, Math.min(15, Math.max(6, Math.floor(Math.log10(Math.abs(value))) + 3)));
  const line = ({ label, rows, values }) =>
    html("tr", {}, html("th", { scope: "row" }, String(label)), html("td", {}, grouped(rows)), ...values.map((value) => html("td", {}, rounded(value))));
  const first = ["Cluster", "Rows"].map((name) => html("th", { scope: "col" }, name));
  byId("clusters").append(html("thead", {}, html("tr", {}, ...first, ...content.names.map(heading))), html("tbody", {}, ...content.clusters.map(line)));
}

function drawCharts() {
  const meaning = "A cluster's reference point";
  const points = content.clusters.map(({ label, values }) => ({ values, name: `Cluster ${label}`, kind: "", meaning, label: String(label) }));
  densityChart(byId("density"), view.pair, points, 6);
  drawMethod();
}

offerPairs(drawCharts);
addEventListener("resize", drawCharts);
drawClusters();
drawCharts();
