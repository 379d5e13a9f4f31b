// What is left to decide: the filter for it, and the progress of each cause.

// A replacement that the page would not download is not yet a decision.
const isPending = (finding) => Boolean(finding.line) && (isUndecided(finding) || Boolean(problemOf(finding)));

// The filter looks once for each drawing of the list, so no row vanishes under the reader's hand.
let wasPending = new Set();
const isFiltered = () => Boolean(view.onlyUndecided && scopes[view.scope]?.findings[0]?.line);
const passesFilter = (finding) => !isFiltered() || wasPending.has(finding);

function refilter() {
  wasPending = new Set(isFiltered() ? ofRows.filter(isPending) : []);
  bulk.decided.clear();
  byId("undecided").checked = isFiltered();
  byId("undecided").disabled = !scopes[view.scope]?.findings[0]?.line;
}

function progressOf(cause) {
  const [bar, words] = [html("progress", { "aria-hidden": "true" }), html("span")];
  const total = markCount(cause.findings);
  cause.showProgress = () => {
    const done = total - markCount(cause.findings.filter(isPending));
    Object.assign(bar, { max: total, value: done });
    words.textContent = done === total ? "All decided" : `${grouped(done)} of ${grouped(total)} decided`;
  };
  return html("span", { class: "progress" }, bar, words);
}

function showProgress() {
  for (const cause of causes) cause.showProgress();
  const isStale = isFiltered() && scopes[view.scope].findings.some((one) => isPending(one) !== wasPending.has(one));
  byId("refilter").hidden = !isFiltered();
  byId("refilter").disabled = !isStale;
}
