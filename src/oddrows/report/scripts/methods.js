// The charts of a method's own workings.

function drawCurve() {
  const { ranks, scores, threshold } = content.curve;
  const [low, high] = [Math.min(threshold, ...scores), Math.max(threshold, ...scores)];
  const across = wideAxis("Rank (log scale)", 1, ranks.at(-1), 0.01);
  const up = wideAxis("Score (compressed scale)", low, high, Math.abs(threshold) / 8 || 1);
  const plot = chart(byId("curve"), across, up, "Scores by rank, with the threshold");
  const level = plot.y(up.share(threshold));
  plot.line(ranks, scores);
  plot.add("line", { class: "cut", x1: plot.x(0), x2: plot.x(1), y1: level, y2: level });
  plot.key("line", "Score");
  plot.key("line", `Threshold, ${number(threshold, 4)}`, "cut");
}

function scatter(holder, points, titles) {
  const axes = titles.map((title, place) => paddedAxis(title, points.map((point) => point[place])));
  return chart(holder, ...axes, `${titles[1]} against ${titles[0]}`);
}

function drawGridSearch() {
  const plot = scatter(byId("grid"), content.grid_search, ["Intervals", "Non-empty cells"]);
  content.grid_search.forEach(([intervals, cells], pass) => {
    plot.mark(intervals, cells, `${intervals} intervals give ${cells} cells`, "calm");
    plot.label(intervals, cells, String(pass + 1));
  });
  plot.key("dot", "A pass", "calm");
}

function drawFront() {
  const plot = scatter(byId("front"), content.front, ["Spread within clusters (lower is better)", "Distance between clusters"]);
  [...content.front].sort((a, b) => a[2] - b[2]).forEach(([spread, apart, third], place) => {
    const isBest = place === content.front.length - 1;
    plot.mark(spread, apart, `${content.front_third} ${number(third, 3)}`, isBest ? "" : "calm", isBest ? 7 : 3.5);
    plot.key("dot", isBest ? `The highest ${content.front_third}` : "A member of the front", isBest ? "" : "calm");
  });
}

function drawMethod() {
  if (content.curve) drawCurve();
  if (content.grid_search) drawGridSearch();
  if (content.cells) shadedChart(byId("cells"), view.pair, content.cells.map(decoded)).key("shade", "Few to many cells");
  if (content.front) drawFront();
}
