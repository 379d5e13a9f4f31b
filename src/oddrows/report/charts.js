"use strict";
// Small SVG charts. Text only ever enters the page as text nodes.

const SVG = "http://www.w3.org/2000/svg";

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) => filled(document.createElementNS(SVG, tag), attributes, children);

function number(value, digits = 7) {
  if (value === null) return "";
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return Number(value.toPrecision(digits)).toExponential();
  // A timestamp keeps all of its whole digits.
  return String(size >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits)));
}

function linearAxis(title, low, high) {
  if (!(high > low)) [low, high] = [low - 1, high + 1];
  const rough = (high - low) / 5;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const first = Math.ceil(low / step);
  const ticks = Array.from({ length: 7 }, (_, n) => (first + n) * step).filter((tick) => tick <= high);
  return { title, ticks, share: (value) => (value - low) / (high - low) };
}

function paddedAxis(title, values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return linearAxis(title, low - (high - low) / 12, high + (high - low) / 12);
}

// Linear within `unit` of 0, and logarithmic beyond.
function wideAxis(title, low, high, unit) {
  const bend = (value) => Math.asinh(value / unit);
  const pad = (bend(high) - bend(low)) / 30 || 1;
  const share = (value) => (bend(value) - bend(low) + pad) / (bend(high) - bend(low) + 2 * pad);
  const ticks = [];
  const fits = (tick) => share(tick) >= 0 && share(tick) <= 1 && ticks.every((other) => Math.abs(share(other) - share(tick)) > 0.11);
  if (fits(0)) ticks.push(0);
  for (const factor of [1, 5, 2, 3]) {
    for (let tick = factor * 10 ** Math.floor(Math.log10(unit)); tick <= 2 * high; tick *= 10) {
      if (fits(tick)) ticks.push(tick);
    }
  }
  return { title, ticks, share };
}

// Draws the frame into `holder`, and returns the means to draw in it.
function chart(holder, across, up, description) {
  const width = holder.clientWidth;
  const height = Math.min(360, Math.max(260, width * 0.7));
  const longest = Math.max(2, ...up.ticks.map((tick) => number(tick, 11).length));
  const box = { left: 36 + 7.5 * longest, right: width - 14, top: 12, bottom: height - 44 };
  const x = (share) => box.left + share * (box.right - box.left);
  const y = (share) => box.bottom - share * (box.bottom - box.top);
  const root = svg("svg", { width, height, role: "img", "aria-label": description });
  const add = (...call) => root.appendChild(svg(...call));
  const clipped = (text) => (text.length > 44 ? text.slice(0, 43) + "…" : text);
  let taken = -Infinity;
  for (const tick of [...across.ticks].sort((a, b) => a - b)) {
    const [at, label] = [x(across.share(tick)), number(tick, 11)];
    add("line", { class: "rule", x1: at, x2: at, y1: box.top, y2: box.bottom });
    if (at - 4 * label.length < taken || at + 3.5 * label.length > width) continue;
    add("text", { x: at, y: box.bottom + 16, "text-anchor": "middle" }, label);
    taken = at + 4 * label.length;
  }
  for (const tick of up.ticks) {
    const at = y(up.share(tick));
    add("line", { class: "rule", x1: box.left, x2: box.right, y1: at, y2: at });
    add("text", { x: box.left - 8, y: at + 4, "text-anchor": "end" }, number(tick, 11));
  }
  add("text", { class: "title", x: x(0.5), y: height - 8, "text-anchor": "middle" }, clipped(across.title));
  add("text", { class: "title", transform: `translate(13 ${y(0.5)}) rotate(-90)`, "text-anchor": "middle" }, clipped(up.title));
  holder.replaceChildren(root);

  function mark(a, b, tip, kind = "", size = 4.5) {
    const shares = [across.share(a), up.share(b)];
    const inside = shares.map((share) => Math.min(Math.max(share, 0), 1));
    const place = `translate(${x(inside[0])} ${y(inside[1])})`;
    const attributes = { class: `mark ${kind}`, transform: place };
    if (shares.every((share, n) => share === inside[n])) return add("circle", { ...attributes, r: size }, svg("title", {}, tip));
    const turn = (Math.atan2(Math.sign(inside[1] - shares[1]), Math.sign(shares[0] - inside[0])) * 180) / Math.PI;
    const points = [1.7, 0, -1, 1.3, -1, -1.3].map((part) => part * size).join(" ");
    return add("polygon", { ...attributes, transform: `${place} rotate(${turn})`, points }, svg("title", {}, tip));
  }
  return { add, mark, x, y, across, up };
}

// The values around a finding in time order, with those that it is about marked.
function seriesChart(holder, { column, axis, times, values, marked }) {
  const plot = chart(holder, paddedAxis(axis, times), paddedAxis(column, values), `${column} through time`);
  const points = times.map((time, place) => `${plot.x(plot.across.share(time))},${plot.y(plot.up.share(values[place]))}`);
  plot.add("polyline", { class: "line", points: points.join(" ") });
  for (const place of marked) plot.mark(times[place], values[place], `${column} is ${number(values[place])}`);
}

// `first` and `second` give each row's bin, of `columns` across and `lines` up; any other is not drawn.
function shade(plot, first, second, columns, lines) {
  const counts = new Uint32Array(columns * lines);
  first.forEach((a, row) => {
    if (a < columns && second[row] < lines) counts[a * lines + second[row]] += 1;
  });
  const most = Math.log(counts.reduce((a, b) => Math.max(a, b)) + 1);
  const [width, height] = [plot.x(1 / columns) - plot.x(0), plot.y(0) - plot.y(1 / lines)];
  counts.forEach((count, place) => {
    if (!count) return;
    const corner = { x: plot.x(Math.floor(place / lines) / columns), y: plot.y(((place % lines) + 1) / lines) };
    const fill = `hsl(212 62% ${84 - (54 * Math.log(count)) / most}%)`;
    plot.add("rect", { ...corner, width, height, fill, "shape-rendering": "crispEdges" });
  });
}
