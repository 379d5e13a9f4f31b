// Keep a learned rule or turn it off, and download those choices as a rules file.

const RULE_CHOICES = { "": "As learned", keep: "Keep", off: "Turn off" };
const RULE_NOTES = { keep: "Every row that breaks it will be flagged.", off: "It will not be learned, and its findings start as Keep." };

function ruleControl(rule) {
  const options = Object.entries(RULE_CHOICES).map(([value, text]) => html("option", { value }, text));
  const onchange = ({ target }) => undoable(() => {
    view.rules = { ...view.rules, [rule.choice]: target.value };
    view.hasUnsavedRules = true;
  });
  const select = html("select", { "aria-label": `Choice for the rule ${rule.text}`, autocomplete: "off", onchange }, ...options);
  const note = html("small", { class: "note" });
  const isShared = rules.some((other) => other !== rule && other.choice === rule.choice);
  rule.showChoice = () => {
    select.value = view.rules[rule.choice] ?? "";
    select.parentNode.classList.toggle("off", select.value === "off");
    note.textContent = select.value && `${RULE_NOTES[select.value]}${isShared ? " This goes for the same rule in other rows too." : ""}`;
  };
  return [select, note];
}

const chosenRules = () => content.rule_choices.map((texts, place) => texts[view.rules[place]]).filter(Boolean);

function showRules() {
  for (const rule of rules) rule.showChoice?.();
  const count = chosenRules().length;
  byId("download-rules").hidden = !count;
  byId("download-rules").textContent = `Download ${counted(count, "rule")}`;
  byId("footer").hidden = byId("download").hidden && !count && !undoSteps.length;
}

function offerRules() {
  byId("download-rules").onclick = () => {
    save("rules.toml", "application/toml", `# Chosen in an oddrows report. Give this file to --rules.\n${chosenRules().join("")}`);
    view.hasUnsavedRules = false;
    remember();
  };
  showRules();
}
