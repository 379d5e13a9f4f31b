// The tabs, the causes and the learned rules. Choosing one lists its rows.

const FIRST_CHOICES = 6;

function scopeButton(scope, ...children) {
  const onclick = () => {
    const place = scopes.indexOf(scope);
    Object.assign(view, { scope: view.scope === place && !tabs.includes(scope) ? 0 : place, query: "", shown: FIRST_ROWS });
    drawReview();
    if (tabs.includes(scope)) return;
    byId("scope").focus({ preventScroll: true });
    byId("review").scrollIntoView();
  };
  return (scope.button = html("button", { onclick }, ...children));
}

function drawChoices(holder, some, noun, besideOf) {
  const items = some.map((scope, place) => {
    const count = html("span", { class: "count" }, scope.untested ? "–" : grouped(markCount(scope.findings)));
    const text = html("span", {}, scope.text, scope.flagged === false && html("small", {}, " not flagged"), scope.untested && html("em", {}, ` Not tested: ${scope.untested}.`));
    const kinds = [!scope.findings.some((finding) => finding.flagged) && "calm", place >= FIRST_CHOICES && "later"];
    const main = scope.findings.length ? scopeButton(scope, count, text) : html("div", {}, count, text);
    return html("li", { class: kinds.filter(Boolean).join(" ") }, main, ...besideOf(scope));
  });
  const toggle = html("button", { class: "link", hidden: some.length <= FIRST_CHOICES });
  const show = (isOpen) => {
    holder.classList.toggle("open", isOpen);
    toggle.setAttribute("aria-expanded", isOpen);
    toggle.textContent = isOpen ? "Show fewer" : `Show all ${counted(some.length, noun)}`;
  };
  toggle.onclick = () => {
    show(!holder.classList.contains("open"));
    toggle.scrollIntoView({ block: "nearest" });
  };
  holder.append(html("ul", {}, ...items), toggle);
  show(some.indexOf(scopes[view.scope]) >= FIRST_CHOICES);
}

function offerChoices() {
  byId("tabs").append(...tabs.map((tab) => scopeButton(tab, `${tab.name} `, html("b", {}, grouped(byRow(tab.findings).size)))));
  if (causes.length) drawChoices(byId("causes"), causes, "cause", (cause) => [progressOf(cause)]);
  if (rules.length) drawChoices(byId("rules"), rules, "rule", (rule) => ("choice" in rule ? ruleControl(rule) : []));
}
