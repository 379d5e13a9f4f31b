// Whether a typed value suits its column, and whether `oddrows fix` can read it in one way only.

const typingRules = new Map(content.typing.map((rule) => [rule.column, rule]));
const MONTH_NAMES = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const SPREADSHEET_DAMAGE = new RegExp(String.raw`^(#NAME\?|-?\d([.,]\d{1,5})?E\+(1[1-9]|[2-9]\d)|\d{14}[1-9]0+)$`);
const MONTH_AND_NUMBER = new RegExp(String.raw`^(\d\d?(-|\. )(${MONTH_NAMES.join("|")})|(${MONTH_NAMES.join("|")})[- ]\d\d)$`, "i");

// The number that a text stands for under this decimal mark, or null.
function numberIn(text, mark) {
  const bare = text.replace(/ ?[$€£¥₹] ?/, "").replace(/ ?%$/, "").replace("−", "-").replace(/^\((.*)\)$/, "-$1");
  const thousands = mark === "." ? String.raw`(,\d\d)*(,\d{3})+` : String.raw`(\.\d{3})+`;
  const whole = String.raw`(\d+|[1-9]\d{0,2}(${thousands}|([ '’\u00a0\u202f]\d{3})+))`;
  if (!new RegExp(String.raw`^[-+]?(${whole}([${mark}]\d*)?|[${mark}]\d+)(e[-+]?\d+)?$`, "i").test(bare)) return null;
  const value = Number(bare.replace(new RegExp(String.raw`[^-+\deE${mark}]`, "g"), "").replace(mark, "."));
  return Number.isFinite(value) ? value : null;
}

function numberProblem(text, rule, line) {
  const [withPoint, withComma] = [numberIn(text, "."), numberIn(text, ",")];
  if (withPoint === null && withComma === null) return `${rule.column} holds numbers, and this is not one.`;
  const isExpected = Boolean(line.expected) && [withPoint, withComma].includes(Number(line.expected));
  if (isExpected && !text.includes("%")) return null;
  if (rule.is_percent && !text.includes("%")) return `${rule.column} holds percentages, so add a % sign.`;
  if (!rule.is_percent && text.includes("%")) return `${rule.column} holds no percentages.`;
  // The download has decimal points, so in it only a column of decimal commas leaves a doubt.
  const hasTwoReadings = rule.mark === "," && withPoint !== null && withComma !== null && withPoint !== withComma;
  return hasTwoReadings ? `This has two readings. Write ${text.replace(/[.,]/, "")}, or add a 0 after the last digit for a fraction.` : null;
}

function isOnCalendar({ year = "2000", month = "1", day = "1" } = {}) {
  const monthIndex = /\d/.test(month) ? Number(month) - 1 : MONTH_NAMES.indexOf(month.slice(0, 3).toLowerCase());
  const date = new Date(0);
  date.setUTCFullYear(Number(year), monthIndex, Number(day));
  return date.getUTCMonth() === monthIndex && date.getUTCDate() === Number(day);
}

function timeProblem(text, rule) {
  const found = rule.patterns.map((pattern) => new RegExp(`^${pattern}$`, "i").exec(text)).find(Boolean);
  if (found && isOnCalendar(found.groups)) return null;
  return `${found ? "There is no such day. " : ""}Write it like ${rule.example}.`;
}

// A sentence, or null if the text may replace this line's value.
function typingProblem(typed, line) {
  if (typed && typed === line.replacement) return null;
  const [text, rule] = [(typed ?? "").trim(), typingRules.get(line.column)];
  if (!text) return "Type a value, or choose Blank.";
  if (rule?.type === "time") return timeProblem(text, rule);
  if (SPREADSHEET_DAMAGE.test(text) || MONTH_AND_NUMBER.test(text)) return "This looks like a value that a spreadsheet has damaged, so oddrows fix may refuse it.";
  return rule ? numberProblem(text, rule, line) : null;
}
