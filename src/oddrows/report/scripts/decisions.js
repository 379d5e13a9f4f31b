// What is to be done about each finding.

const ACTIONS = { review: "Undecided", keep: "Keep", blank: "Blank", replace: "Replace", drop: "Drop row" };
view.decisions ??= {};

const suggestion = ({ line }) => ({ action: line.action, replacement: line.replacement });
const decisionOf = (finding) => view.decisions[finding.place] ?? suggestion(finding);
const isUnfinished = (finding) => decisionOf(finding).action === "replace" && !decisionOf(finding).replacement;

function actionsFor({ row, line }) {
  const changes = !row ? [] : line.column === null ? ["drop"] : ["blank", "replace"];
  return [...new Set(["review", "keep", ...changes, line.action])];
}

// A cell has one fate, so a decision holds for every finding about it. Null takes it back.
function decide(finding, decision) {
  const isCell = finding.row && finding.line.column !== null;
  for (const one of isCell ? finding.row.findings.filter(({ line }) => line.column === finding.line.column) : [finding]) {
    if (decision) view.decisions[one.place] = decision;
    else delete view.decisions[one.place];
  }
  view.isUnsaved = true;
}

// What to offer in a cell's place: the reader's last word, or else the run's.
const offered = (finding) => decisionOf(finding).replacement ?? finding.line.replacement ?? finding.line.expected;

function showDecision(control) {
  const [select, input] = control.children;
  const { action, replacement } = decisionOf(control.finding);
  select.value = action;
  input.hidden = action !== "replace";
  if (input !== document.activeElement) {
    input.value = replacement ?? "";
    input.classList.toggle("long", input.value.length > 14);
  }
  input.setAttribute("aria-invalid", isUnfinished(control.finding));
  control.classList.toggle("changed", control.finding.place in view.decisions);
  return control;
}

function showDecisions() {
  remember();
  document.querySelectorAll(".decision").forEach(showDecision);
  showTally();
}

function decisionControl(finding) {
  const subject = [finding.line.column, finding.row && `row ${finding.row.label}`].filter(Boolean).join(" in ") || "the table";
  const change = (action, replacement) => {
    decide(finding, { action, replacement });
    showDecisions();
  };
  const onchange = ({ target }) => change(target.value, target.value === "replace" ? offered(finding) : null);
  const options = actionsFor(finding).map((action) => html("option", { value: action }, ACTIONS[action]));
  const control = html("span", { class: "decision" },
    html("select", { "aria-label": `Action for ${subject}`, autocomplete: "off", onchange }, ...options),
    html("input", { "aria-label": `Replacement for ${subject}`, autocomplete: "off", oninput: ({ target }) => change("replace", target.value) }));
  return showDecision(Object.assign(control, { finding }));
}

function findingItem(finding) {
  const { line, why } = finding;
  // A line would otherwise break at a date's hyphen, or after a minus sign.
  const parts = why.split(/(\d{0,4}(?:-\d{1,4}){1,2})/).map((part, at) => (at % 2 ? html("span", { class: "whole" }, part) : part));
  const words = html("span", {}, line && html("span", { class: "kind" }, line.kind), " ", ...parts);
  return html("div", { class: "finding" }, words, line && decisionControl(finding));
}
