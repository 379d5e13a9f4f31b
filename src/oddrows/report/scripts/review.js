// Start the page of `detect` or `check`, and draw it again when the reader chooses something.

Object.assign(view, { scope: 0, query: "", sortedBy: "score", direction: -1, shown: FIRST_ROWS, ...view });

const passing = (some) => matching(some.filter(passesFilter), view.query);
const listedFindings = () => passing(scopes[view.scope]?.findings ?? []);

function summary(some, rowCount) {
  const counts = some[0]?.line ? `${counted(some.length, "finding")} in ${counted(rowCount, "row")}` : counted(rowCount, "row");
  if (!view.query.trim()) return rowCount ? `${counts}. Choose a row's number to look closer.` : "Nothing here is undecided.";
  const here = byRow(some);
  const elsewhere = tabs.map((tab) => [tab, [...byRow(passing(tab.findings)).keys()].filter((row) => !here.has(row)).length]);
  const hints = elsewhere.filter(([, count]) => count).map(([tab, count]) => ` ${counted(count, "other row")} under “${tab.name}”.`);
  const named = rowCount > 1 && some.find(namingTest(view.query))?.row.label;
  if (named) hints.unshift(` Row ${named} comes first, and “row ${named}” lists it alone.`);
  return `Matching “${view.query.trim()}”: ${counts}.${hints.join("")}`;
}

// Where the sort or the search needs cells that the page does not hold.
function lackingNote(some) {
  const notes = [];
  const sortedColumn = columns[view.sortedBy];
  const unsorted = sortedColumn ? [...byRow(some).keys()].filter((row) => textOf(row, view.sortedBy) === undefined).length : 0;
  if (unsorted) notes.push(`The page lacks ${sortedColumn.name} in ${grouped(unsorted)} of these rows, so they come last, unsorted.`);
  if (view.query.trim() && !ROW_WORD.test(view.query)) {
    const searched = byRow((scopes[view.scope]?.findings ?? []).filter(passesFilter));
    const partial = [...searched.keys()].filter((row) => !Array.isArray(row.cells)).length;
    if (partial) notes.push(`In ${counted(partial, "row")}, the search sees only the findings, the id, the first dates and the marked cells.`);
  }
  return notes.join(" ");
}

function drawRows(most) {
  const some = listedFindings();
  const count = drawTable(some, most);
  byId("matches").textContent = summary(some, count);
  byId("lacking").textContent = lackingNote(some);
  byId("skip").hidden = !count;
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
  refilter();
  drawBulk();
  showProgress();
  drawRows(view.shown);
  if (content.names.length) drawDensity();
}

byId("search").oninput = ({ target }) => {
  Object.assign(view, { query: target.value, shown: FIRST_ROWS });
  drawReview();
};
const focusRow = (place) => byId("rows").tBodies[0].rows[place]?.querySelector("button").focus();
byId("skip").onclick = () => focusRow(0);
byId("search").onkeydown = (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault(); // or the same key would open the row
  focusRow(0);
};
byId("undecided").onchange = ({ target }) => {
  Object.assign(view, { onlyUndecided: target.checked, shown: FIRST_ROWS });
  drawReview();
};
byId("refilter").onclick = () => {
  drawReview();
  byId("undecided").focus();
  focusRow(0);
};
byId("more").onclick = () => {
  const first = view.shown;
  view.shown += MORE_ROWS;
  remember();
  drawRows(view.shown);
  focusRow(first);
};
addEventListener("beforeprint", () => drawRows(Infinity));
addEventListener("afterprint", () => drawRows(view.shown));
addEventListener("resize", drawCharts);

drawGeneral();
offerChoices();
offerPairs(drawCharts);
offerBulk();
offerDownload();
offerRules();
drawReview();
drawMethod();
