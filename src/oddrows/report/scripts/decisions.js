// What is to be done about each finding, and the steps that can be undone.

const MOST_UNDO_STEPS = 100;
const CHANGES = ["replace", "blank", "drop"];
const undoSteps = [];

// By the finding's place: its `action`, the `replacement` last typed or taken for it, and
// whether it keeps its value `everywhere`.
view.decisions ??= {};
// By a rule's `choice`: "keep" or "off".
view.rules ??= {};

// A rule that is turned off must not repair a cell, unless something else blames that cell too.
const isRuleOff = ({ rule }) => view.rules[rule?.choice] === "off";
const isExcused = (finding) => isRuleOff(finding) && ofSameCell(finding).every(isRuleOff);
const decisionOf = (finding) => view.decisions[finding.place] ?? { action: isExcused(finding) ? "keep" : finding.line.action, replacement: finding.line.replacement };
const isUndecided = (finding) => decisionOf(finding).action === "review";
const isChanging = (finding) => CHANGES.includes(decisionOf(finding).action);
const isCell = ({ row, line }) => Boolean(row) && line.column !== null;
const problemOf = (finding) => (decisionOf(finding).action === "replace" ? typingProblem(decisionOf(finding).replacement, finding.line) : null);

// A finding with no row that stands for every cell with its value.
const isAboutValue = ({ row, line }) => !row && line.column !== null && line.value !== null && (line.kind === "placeholder" || line.replacement !== null);

function actionsFor(finding) {
  const changes = isCell(finding) || isAboutValue(finding) ? ["blank", "replace"] : finding.row ? ["drop"] : [];
  return [...new Set(["review", "keep", ...changes, finding.line.action])];
}

const ofSameCell = (finding) => (isCell(finding) ? finding.row.findings.filter(({ line }) => line.column === finding.line.column) : [finding]);

const valueKey = ({ line }) => JSON.stringify([line.column, line.value]);
const findingsByValue = groupedBy(findings.filter((one) => isCell(one) || isAboutValue(one)), valueKey);
const ofSameValue = (finding) => findingsByValue.get(valueKey(finding)) ?? [];

// A cell has one fate, so a decision holds for every finding about it. Null takes it back.
function decide(finding, changes) {
  // Once one cell of a value is decided anew, the value is no longer kept everywhere.
  if (decisionOf(finding).everywhere) {
    for (const one of ofSameValue(finding)) view.decisions[one.place] = { ...decisionOf(one), everywhere: false };
  }
  const decision = changes && { ...decisionOf(finding), ...changes };
  for (const one of ofSameCell(finding)) {
    if (decision) view.decisions[one.place] = decision;
    else delete view.decisions[one.place];
  }
}

function keepEverywhere(finding) {
  if (decisionOf(finding).everywhere) return;
  for (const one of ofSameValue(finding)) view.decisions[one.place] = { ...decisionOf(one), action: "keep", everywhere: true };
}

// What Replace starts from: the reader's last word, a sure repair, or what this finding shows.
function startingText(finding) {
  const sure = ofSameCell(finding).find(({ line }) => line.action === "replace");
  return view.decisions[finding.place]?.replacement ?? sure?.line.replacement ?? finding.line.replacement ?? finding.line.expected;
}

// Keystrokes in one box make one step.
function undoable(change, typedIn = null) {
  if (!typedIn || undoSteps.at(-1)?.typedIn !== typedIn) undoSteps.push({ decisions: { ...view.decisions }, rules: view.rules, typedIn });
  if (undoSteps.length > MOST_UNDO_STEPS) undoSteps.shift();
  change();
  view.isUnsaved = true;
  showDecisions();
}

function undo() {
  const step = undoSteps.pop();
  view.hasUnsavedRules ||= step.rules !== view.rules;
  Object.assign(view, { decisions: step.decisions, rules: step.rules });
  view.isUnsaved = true;
  showDecisions();
}

function showDecisions() {
  remember();
  for (const item of document.querySelectorAll(".finding")) item.showDecision?.();
  byId("undo").disabled = !undoSteps.length;
  if (isFiltered()) drawBulk();
  else showBulk();
  showTally();
  showRules();
  showProgress();
}
