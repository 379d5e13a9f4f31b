// One finding with its controls. Whatever a control would write or accept is shown beside it.

const ACTIONS = { review: "Undecided", keep: "Keep", blank: "Blank", replace: "Replace", drop: "Drop row" };

// The quotes show where a text has outer spaces.
function cellText(text, tag = "span") {
  if (text === null) return html(tag, { class: "value blank" }, "blank");
  return html(tag, { class: "value" }, text === text.trim() ? text : `"${text}"`);
}

const beforeAndAfter = (before, after) => html("span", { class: "change" }, cellText(before), " → ", cellText(after, "b"));

function proposal(finding) {
  const { row, line } = finding;
  if (line.action === "replace") return ["Sure repair: ", beforeAndAfter(line.value, line.replacement)];
  if (line.replacement !== null) return ["Suggested: ", beforeAndAfter(line.value, line.replacement)];
  // The sentence about a whole column says what was expected, and in its own unit.
  return line.expected === null || !(row || isAboutValue(finding)) ? [] : ["Expected: ", cellText(line.expected)];
}

function keepCoverage(finding) {
  const { row, line } = finding;
  if (!row) return isAboutValue(finding) ? "Covers this value in any row of any load." : "Covers this finding in any load.";
  if (decisionOf(finding).everywhere) return `Covers this value of ${line.column} in any row of any load.`;
  const what = isCell(finding) ? "this value" : "this finding";
  return line.id === null ? `Covers ${what} in row ${row.label} only.` : `Covers ${what} for the id ${line.id} only, in later loads too.`;
}

function decisionNote(finding) {
  if (isExcused(finding) && !(finding.place in view.decisions)) return "Its rule is turned off.";
  if (decisionOf(finding).action === "keep") return keepCoverage(finding);
  if (!isChanging(finding)) return ofSameCell(finding).some(isChanging) ? "Another finding changes this cell." : "";
  return problemOf(finding) ?? (finding.row ? "" : "Changes every cell of the column that holds this value.");
}

function everywhereLabel(finding) {
  const others = ofSameValue(finding).filter((one) => one.row);
  const count = new Set(others.map((one) => one.row)).size - 1;
  return `In any row of any load${count > 0 ? ` (${grouped(count)} more on this page)` : ""}`;
}

// The controls, and the function that draws the finding's decision in them.
function decisionControls(finding) {
  const { row, line } = finding;
  const subject = [line.column, row && `row ${row.label}`].filter(Boolean).join(" in ") || "the table";
  const set = (changes, typedIn) => {
    for (const one of ofSameCell(finding)) bulk.decided.delete(one);
    undoable(() => decide(finding, changes), typedIn);
  };
  const choose = ({ target }) => set(target.value === "replace" ? { action: "replace", replacement: startingText(finding) } : { action: target.value, replacement: view.decisions[finding.place]?.replacement ?? null });
  const options = actionsFor(finding).map((action) => html("option", { value: action }, ACTIONS[action]));
  const select = html("select", { "aria-label": `Action for ${subject}`, autocomplete: "off", onchange: choose }, ...options);
  const input = html("input", { "aria-label": `Replacement for ${subject}`, autocomplete: "off" });
  input.oninput = () => set({ action: "replace", replacement: input.value }, input);
  const take = html("button", { "aria-label": `Take the suggestion for ${subject}` }, "Take");
  take.onclick = () => {
    set({ action: "replace", replacement: line.replacement });
    select.focus();
  };
  const box = html("input", { type: "checkbox", autocomplete: "off" });
  box.onchange = () => (box.checked ? undoable(() => keepEverywhere(finding)) : set({ action: "keep" }));
  const [boxText, note] = [html("span"), html("small", { class: "note" })];
  const everywhere = html("label", { class: "everywhere" }, box, boxText);
  const node = html("span", { class: "decision" }, select, input, take, note, everywhere);

  function show() {
    const decision = decisionOf(finding);
    const [text, isInvalid] = [decision.replacement ?? "", Boolean(problemOf(finding))];
    select.value = decision.action;
    input.hidden = decision.action !== "replace";
    if (input.value !== text) input.value = text;
    if (input !== document.activeElement) input.classList.toggle("long", text.length > 14);
    input.setAttribute("aria-invalid", isInvalid);
    take.hidden = decision.action !== "review" || line.replacement === null;
    note.textContent = decisionNote(finding);
    note.classList.toggle("problem", isInvalid);
    everywhere.hidden = decision.action !== "keep" || !isCell(finding);
    if (!everywhere.hidden) boxText.textContent = everywhereLabel(finding);
    box.checked = Boolean(decision.everywhere);
    node.classList.toggle("changed", finding.place in view.decisions);
  }
  show();
  return [node, show];
}

function findingItem(finding) {
  const { line, why } = finding;
  // A line would otherwise break at a date's hyphen, or after a minus sign.
  const parts = why.split(/(\d{0,4}(?:-\d{1,4}){1,2})/).map((part, at) => (at % 2 ? html("span", { class: "whole" }, part) : part));
  if (!line) return html("div", { class: "finding" }, html("span", {}, ...parts));
  const words = html("span", {}, html("span", { class: "kind" }, line.kind), " ", ...parts, " ", line.cell && html("span", { class: "address" }, line.cell), html("span", { class: "proposal" }, ...proposal(finding)));
  const [controls, showDecision] = decisionControls(finding);
  return Object.assign(html("div", { class: "finding" }, words, controls), { showDecision });
}
