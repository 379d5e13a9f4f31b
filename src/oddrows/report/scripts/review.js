// Start the page of `detect` or `check`, and draw it again when the reader chooses something.

Object.assign(view, { scope: 0, query: "", sortedBy: "score", direction: -1, shown: FIRST_ROWS, ...view });

const listedFindings = () => matching(scopes[view.scope]?.findings ?? [], view.query);

function summary(some, rowCount) {
  const counts = some[0]?.line ? `${counted(some.length, "finding")} in ${counted(rowCount, "row")}` : counted(rowCount, "row");
  if (!view.query.trim()) return `${counts}. Choose a row's number to look closer.`;
  const here = byRow(some);
  const elsewhere = tabs.map((tab) => [tab, [...byRow(matching(tab.findings, view.query)).keys()].filter((row) => !here.has(row)).length]);
  const hints = elsewhere.filter(([, count]) => count).map(([tab, count]) => ` ${counted(count, "other row")} under “${tab.name}”.`);
  return `Matching “${view.query.trim()}”: ${counts}.${hints.join("")}`;
}

function drawRows(most) {
  const some = listedFindings();
  const count = drawTable(some, most);
  byId("matches").textContent = summary(some, count);
  byId("more").hidden = count <= most;
  byId("more").textContent = count - most > MORE_ROWS ? `Show ${MORE_ROWS} more of ${counted(count, "row")}` : `Show all ${counted(count, "row")}`;
}

function drawDensity() {
  const listed = [...byRow(listedFindings()).keys()];
  const points = listed.filter((row) => row.values).map((row) => ({ ...pointOf(row), open: () => openRow(row) }));
  densityChart(byId("density"), view.pair, points);
  if (points.length === listed.length) return;
  byId("density").append(html("p", { class: "quiet" }, `The page holds the numbers of ${grouped(points.length)} of the ${counted(listed.length, "row")} listed.`));
}

function drawCharts() {
  if (content.names.length) drawDensity();
  if (byId("detail").open) drawFigures();
  drawHistories();
  drawMethod();
}

function drawReview() {
  const scope = scopes[view.scope];
  remember();
  byId("review").hidden = !scope;
  for (const one of scopes) one.button?.setAttribute("aria-pressed", one === scope);
  byId("scope").textContent = scope?.text ?? "";
  if (byId("search").value !== view.query) byId("search").value = view.query;
  drawBulk(listedFindings(), !tabs.includes(scope) || Boolean(view.query.trim()));
  drawRows(view.shown);
  if (content.names.length) drawDensity();
}

byId("search").oninput = ({ target }) => {
  Object.assign(view, { query: target.value, shown: FIRST_ROWS });
  drawReview();
};
byId("more").onclick = () => {
  const first = view.shown;
  view.shown += MORE_ROWS;
  remember();
  drawRows(view.shown);
  byId("rows").tBodies[0].rows[first].querySelector("button").focus();
};
addEventListener("beforeprint", () => drawRows(Infinity));
addEventListener("afterprint", () => drawRows(view.shown));
addEventListener("resize", drawCharts);

drawGeneral();
offerChoices();
offerPairs(drawCharts);
offerBulk();
offerDownload();
drawReview();
drawMethod();
