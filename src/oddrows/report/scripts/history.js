// The findings about whole columns and the table, each over the history of its metric.

const BADGES = { failure: "✕ Failure", unjudged: "? Not judged", warning: "! Warning" };
const DAY = 86400;
const isoTime = (days) => new Date(Math.round(days * DAY) * 1000).toJSON()?.replace(/(T00:00)?:\d\d\.000Z$/, "").replace("T", " ") ?? number(days, 3);
const amount = (value, digits) => (Math.abs(value) >= 1000 && Math.abs(value) < 1e15 ? value.toLocaleString("en-US", { maximumSignificantDigits: Math.max(digits, Math.ceil(Math.log10(Math.abs(value) + 1))) }) : number(value, digits));

// A metric is drawn in the unit in which its ticks are round.
const UNITS = {
  count: { factor: 1, spell: amount },
  number: { factor: 1, spell: amount },
  share: { factor: 100, spell: (value, digits) => `${number(value, digits)}%` },
  date: { factor: 1 / DAY, spell: isoTime },
};

function expectedRange(low, high, spell) {
  if (low === null) return `Expected: at most ${spell(high)}`;
  if (high === null) return `Expected: at least ${spell(low)}`;
  return spell(low) === spell(high) ? `Expected: ${spell(low)}` : `Expected: ${spell(low)} to ${spell(high)}`;
}

function historyChart(holder, metric, level) {
  const unit = UNITS[metric.unit] ?? UNITS.number;
  const scaled = (value) => (value === null ? null : value * unit.factor);
  const whole = (end, round) => (end !== null && metric.unit === "count" ? round(end) : end);
  const [past, [now, low, high]] = [metric.past.map(scaled), [metric.now, whole(metric.low, Math.ceil), whole(metric.high, Math.floor)].map(scaled)];
  const values = [...past, now].filter((value) => value !== null);
  // A very wide range would flatten the history, so it runs off the chart instead.
  const reach = 10 * Math.max(...values.map(Math.abs)) || 100;
  const shown = [...values, ...[low, high].filter((end) => end !== null && Math.abs(end) <= reach)];
  // So would a change of unit, on a linear scale.
  const [least, most] = [Math.min(...shown), Math.max(...shown)];
  const isWide = metric.unit === "number" && least > 0 && most > 10 * least;
  const up = isWide ? wideAxis("Log scale", least / 1.2, most * 1.2, least / 10) : paddedAxis("", shown);
  // Four digits would not tell 100.001 from 100.002.
  const digits = [4, 6, 8, 12].find((count) => [low, high].every((end) => end === null || now === null || number(end, count) !== number(now, count))) ?? 4;
  const spell = (value) => unit.spell(value, digits);
  const ticks = up.ticks.filter((tick) => (metric.unit === "share" ? tick >= 0 && tick <= 100 : metric.unit !== "count" || (tick >= 0 && Number.isInteger(tick))));
  const across = linearAxis("Loads before this one", -past.length * 1.03, past.length * 0.04);
  const plot = chart(holder,
    { ...across, ticks: across.ticks.filter(Number.isInteger), spell: (tick) => (tick ? String(-tick) : "now") },
    { ...up, ticks, spell: (tick) => unit.spell(tick, 12) },
    `${metric.label} in the last ${counted(past.length, "load")} and in this one`, 210);
  const [x, y] = [(load) => plot.x(across.share(load)), (value) => plot.y(Math.min(Math.max(up.share(value), 0), 1))];

  // The range is a forecast for this load alone, so it does not span the earlier ones.
  if (low !== null || high !== null) {
    const [top, bottom] = [high === null ? plot.y(1) : y(high), low === null ? plot.y(0) : y(low)];
    plot.add("rect", { class: "expected", x: x(0) - 9, width: 18, y: top - 1, height: Math.max(bottom - top, 0) + 2 });
    plot.key("band", expectedRange(low, high, spell));
  }
  // The line breaks where the metric was not measured.
  const steps = past.map((value, at) => (value === null ? "" : `${(past[at - 1] ?? null) === null ? "M" : "L"}${x(at - past.length)},${y(value)}`));
  plot.add("path", { class: "line", d: steps.join("") });
  past.forEach((value, at) => value === null || plot.mark(at - past.length, value, `${counted(past.length - at, "load")} before: ${spell(value)}`, "past", 2));
  if (now !== null) {
    const kind = level === "failure" ? "now" : "now hollow calm";
    plot.mark(0, now, `This load: ${spell(now)}`, kind, 5.5);
    plot.key("dot", `This load: ${spell(now)}`, kind);
  }
  plot.key("line", "Earlier loads");
}

const histories = [];

function drawHistories() {
  for (const draw of histories) draw();
}

function drawGeneral() {
  byId("general").hidden = !content.general.length;
  refill(byId("general").lastElementChild, content.general.map(({ finding, level, chart: metric }) => {
    const badge = BADGES[level] && html("b", { class: "badge" }, BADGES[level]);
    const holder = html("div");
    if (metric) histories.push(() => historyChart(holder, metric, level));
    const figure = metric && html("figure", {}, html("figcaption", {}, [findings[finding].line.column, metric.label].filter(Boolean).join(": ")), holder);
    const isFlagging = level === "failure" || (level === "note" && findings[finding].flagged);
    return html("li", { class: isFlagging && "flagging", "data-level": level }, html("div", {}, badge, findingItem(findings[finding])), figure);
  }));
  drawHistories();
}
