// One decision for all the findings of a cause, a rule or a search, on screen or not.
// A typed value goes to one named column only, and values are listed before they are written.

// `groups` has the findings by their column, or under null for whole rows.
// `chosen` has those of the group that the reader chose, or else all of them.
// `decided` has those that the bar has decided since the list was drawn.
const bulk = { all: [], groups: new Map(), chosen: [], hasColumn: false, decided: new Set() };

const onePerCell = (some) => [...groupedBy(some, (one) => ofSameCell(one)[0]).values()].map(([first]) => first);
const cellsOf = (some) => `${counted(onePerCell(some).length, "cell")} of ${some[0].line.column}`;

// Not where the cell has a sure repair or a decision already, or suggestions that differ.
function openSuggestions(some) {
  const isOpen = (finding) => ofSameCell(finding).every((one) => isUndecided(one) && [null, finding.line.replacement].includes(one.line.replacement));
  return onePerCell(some.filter((one) => isCell(one) && one.line.replacement !== null && isOpen(one)));
}

function changeList(some, replacementOf) {
  const pairs = groupedBy(some, (one) => JSON.stringify([one.line.column, one.line.value, replacementOf(one)]));
  const hasSeveralColumns = some.some(({ line }) => line.column !== some[0].line.column);
  return [...pairs.values()].sort((a, b) => b.length - a.length).map(([first, ...others]) =>
    html("li", {}, hasSeveralColumns && `${first.line.column}: `, beforeAndAfter(first.line.value, replacementOf(first)), ` in ${counted(others.length + 1, "cell")}`));
}

function showSuggestions() {
  const open = openSuggestions(bulk.chosen);
  const byColumn = [...groupedBy(open, ({ line }) => line.column).values()];
  byId("bulk-suggested").hidden = !open.length;
  byId("bulk-take").textContent = `Take ${counted(open.length, "suggestion")}`;
  byId("bulk-take-effect").textContent = `This writes to ${byColumn.map(cellsOf).join(" and ")}:`;
  refill(byId("bulk-take-list"), changeList(open, ({ line }) => line.replacement));
}

function showTypedValue() {
  const typed = bulk.hasColumn ? byId("bulk-value").value : "";
  const problem = typed && bulk.chosen.map(({ line }) => typingProblem(typed, line)).find(Boolean);
  const cells = typed && !problem ? onePerCell(bulk.chosen) : [];
  const isOverruled = (one) => !isUndecided(one) && !(decisionOf(one).action === "replace" && decisionOf(one).replacement === typed);
  const overruled = cells.filter((cell) => ofSameCell(cell).some(isOverruled)).length;
  const effect = cells.length ? `Replace writes to ${cellsOf(cells)}${overruled ? `, and overrules the present action of ${grouped(overruled)}` : ""}:` : "";
  byId("bulk-typed").hidden = !typed;
  byId("bulk-typed-effect").textContent = problem || effect;
  byId("bulk-typed-effect").classList.toggle("problem", Boolean(problem));
  byId("bulk-value").setAttribute("aria-invalid", Boolean(problem));
  bulkButton("replace").disabled = !cells.length;
  refill(byId("bulk-typed-list"), changeList(cells, () => typed));
}

const bulkButton = (action) => byId("bulk").querySelector(`[data-action=${action}]`);

function showBulk() {
  if (byId("bulk").hidden) return;
  byId("bulk-done").textContent = "";
  bulkButton("blank").hidden = byId("bulk-replace").hidden = !bulk.hasColumn;
  bulkButton("drop").hidden = bulk.chosen.some(isCell);
  const isKept = bulk.hasColumn && bulk.chosen.every((one) => decisionOf(one).action === "keep");
  byId("bulk-everywhere-label").hidden = !isKept;
  byId("bulk-everywhere").checked = isKept && bulk.chosen.every((one) => decisionOf(one).everywhere);
  showSuggestions();
  showTypedValue();
}

function chooseColumn() {
  const place = byId("bulk-column").selectedIndex;
  const previous = bulk.column;
  bulk.chosen = place > 0 ? [...bulk.groups.values()][place - 1] : bulk.all;
  bulk.hasColumn = place > 0 && isCell(bulk.chosen[0]);
  bulk.column = bulk.hasColumn ? bulk.chosen[0].line.column : previous;
  if (bulk.column !== previous) byId("bulk-value").value = "";
  showBulk();
}

// A search lists whole rows, whose findings may be in other columns than the text that was found.
function evidentGroup(query) {
  const groups = [...bulk.groups.values()];
  const has = searchTest(query);
  const fitting = query.trim() ? groups.filter((group) => group.some(({ line }) => has(line.value ?? ""))) : groups;
  return fitting.length === 1 ? groups.indexOf(fitting[0]) : -1;
}

function drawBulk() {
  const isNarrowed = !tabs.includes(scopes[view.scope]) || view.query.trim() || isFiltered();
  // Under the filter, the bar spares what was decided by hand, though it is still listed.
  const isSpared = (finding) => isFiltered() && !isPending(finding) && !bulk.decided.has(finding);
  const all = isNarrowed ? listedFindings().filter((finding) => finding.line && !isSpared(finding)) : [];
  const key = JSON.stringify([view.scope, view.query, isFiltered()]);
  byId("bulk").hidden = !all.length;
  // Sorting draws the list again, and must not undo the reader's choice of a column.
  const [isSameList, column] = [key === bulk.key, [...bulk.groups.keys()][byId("bulk-column").selectedIndex - 1]];
  Object.assign(bulk, { key, all, groups: groupedBy(all, ({ line }) => line.column) });
  const names = [...bulk.groups.values()].map((group) => (isCell(group[0]) ? cellsOf(group) : counted(byRow(group).size, "whole row")));
  refill(byId("bulk-column"), [`${counted(all.length, "finding")} in any column`, ...names].map((name) => html("option", {}, name)));
  byId("bulk-column").selectedIndex = (isSameList ? [...bulk.groups.keys()].indexOf(column) : evidentGroup(view.query)) + 1;
  chooseColumn();
}

function decideAll(some, change, done) {
  for (const finding of some.flatMap(ofSameCell)) bulk.decided.add(finding);
  undoable(() => some.forEach(change));
  byId("bulk-done").textContent = done;
}

function offerBulk() {
  const on = (action, changesOf, done) => {
    bulkButton(action).onclick = () => decideAll(bulk.chosen, (one) => decide(one, changesOf()), `${counted(bulk.chosen.length, "finding")} ${done}.`);
  };
  on("keep", () => ({ action: "keep" }), "kept, each for its own row only");
  on("blank", () => ({ action: "blank" }), "to be blanked");
  on("drop", () => ({ action: "drop" }), "to be dropped");
  on("replace", () => ({ action: "replace", replacement: byId("bulk-value").value }), "to be replaced");
  on("reset", () => null, "reset");
  byId("bulk-take").onclick = () => {
    const open = openSuggestions(bulk.chosen);
    decideAll(open, (one) => decide(one, { action: "replace", replacement: one.line.replacement }), `${counted(open.length, "suggestion")} taken.`);
    byId("bulk-column").focus();
  };
  byId("bulk-everywhere").onchange = ({ target }) => {
    if (target.checked) decideAll(bulk.chosen, keepEverywhere, `${counted(new Set(bulk.chosen.map(valueKey)).size, "value")} kept in any row of any load.`);
    else bulkButton("keep").click();
  };
  byId("bulk-column").onchange = chooseColumn;
  byId("bulk-value").oninput = showTypedValue;
}
