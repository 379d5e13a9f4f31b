// One decision for all the findings of a cause, a rule or a search, on screen or not.

const DONE = { keep: "kept", blank: "to be blanked", replace: "to be replaced", drop: "to be dropped", reset: "reset" };

function decideAll(some, action) {
  const typed = byId("bulk-value").value;
  const replacementFor = ({ line }) => (action === "replace" ? typed || line.replacement || line.expected : null);
  const fit = some.filter((one) => action === "reset" || (actionsFor(one).includes(action) && (action !== "replace" || replacementFor(one))));
  for (const finding of fit) decide(finding, action === "reset" ? null : { action, replacement: replacementFor(finding) });
  showDecisions();
  const why = action === "replace" && !typed ? "with no expected value" : "of another kind";
  const rest = some.length > fit.length ? ` ${grouped(some.length - fit.length)} ${why} stay as they were.` : "";
  byId("bulk-done").textContent = `${counted(fit.length, "finding")} ${DONE[action]}.${rest}`;
}

function drawBulk(listed, isNarrowed) {
  const some = listed.filter((finding) => finding.line);
  const possible = new Set(["reset", ...some.flatMap(actionsFor)]);
  byId("bulk").hidden = !isNarrowed || !some.length;
  byId("bulk-label").textContent = `All ${grouped(some.length)}:`;
  byId("bulk-done").textContent = byId("bulk-value").value = "";
  byId("bulk-replace").hidden = !possible.has("replace");
  byId("bulk-value").placeholder = some.some(({ line }) => line.expected) ? "the expected values" : "a value";
  for (const button of byId("bulk").querySelectorAll("button")) {
    button.hidden = !possible.has(button.dataset.action);
    button.onclick = () => decideAll(some, button.dataset.action);
  }
}
