// A small SVG chart: its frame, its marks and its legend.

const triangle = (size) => [1.7, 0, -1, 1.3, -1, -1.3].map((part) => part * size).join(" ");
const KEYS = {
  dot: (kind) => svg("circle", { class: `key ${kind}`, r: 4.5 }),
  beyond: () => svg("polygon", { class: "key", points: triangle(4) }),
  shade: () => svg("g", {}, ...[0.2, 0.5, 0.9].map((opacity, at) => svg("rect", { class: "shade", x: 6 * at - 9, y: -5, width: 6, height: 10, opacity }))),
  band: (kind) => svg("rect", { class: kind || "expected", x: -6, y: -6, width: 12, height: 12 }),
  line: (kind) => svg("line", { class: kind || "line", x1: -9, x2: 9 }),
};

// Draws the frame into `holder`, and returns the means to draw in it.
function chart(holder, across, up, description, tallest = 340) {
  const width = Math.max(holder.clientWidth, 260);
  const height = Math.min(tallest, Math.max(250, width * 0.6));
  const spelled = (axis, tick) => axis.spell?.(tick) ?? number(tick, 12);
  const longest = Math.max(2, ...up.ticks.map((tick) => spelled(up, tick).length));
  const box = { left: (up.title ? 42 : 22) + 7.5 * longest, right: width - 14, top: 12, bottom: height - 52 };
  const x = (share) => box.left + share * (box.right - box.left);
  const y = (share) => box.bottom - share * (box.bottom - box.top);
  const root = svg("svg", { width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": description });
  const add = (...call) => root.appendChild(svg(...call));
  const clipped = (text) => (text.length > 40 ? text.slice(0, 39) + "…" : text);
  let taken = -Infinity;
  for (const tick of [...across.ticks].sort((a, b) => a - b)) {
    const [at, label] = [x(across.share(tick)), spelled(across, tick)];
    add("line", { class: "rule", x1: at, x2: at, y1: box.top, y2: box.bottom });
    if (at - 4 * label.length < taken || at + 3.5 * label.length > width) continue;
    add("text", { x: at, y: box.bottom + 25, "text-anchor": "middle" }, label);
    taken = at + 4 * label.length;
  }
  for (const tick of up.ticks) {
    const at = y(up.share(tick));
    add("line", { class: "rule", x1: box.left, x2: box.right, y1: at, y2: at });
    add("text", { x: box.left - 15, y: at + 4, "text-anchor": "end" }, spelled(up, tick));
  }
  add("text", { class: "title", x: x(0.5), y: height - 6, "text-anchor": "middle" }, clipped(across.title));
  add("text", { class: "title", transform: `translate(13 ${y(0.5)}) rotate(-90)`, "text-anchor": "middle" }, clipped(up.title));
  const legend = html("ul", { class: "legend", "aria-label": "Legend" });
  holder.replaceChildren(root, legend);

  const explained = new Set();
  function key(shape, text, kind = "") {
    if (explained.has(text)) return;
    explained.add(text);
    const picture = svg("svg", { width: 18, height: 14, viewBox: "-9 -7 18 14", "aria-hidden": true }, KEYS[shape](kind));
    legend.append(html("li", {}, picture, text));
  }

  // A blank has no place along its axis, so its mark is hollow and lies in the margin.
  function mark(a, b, tip, kind = "", size = 4.5) {
    const shares = [a === null ? 0 : across.share(a), b === null ? 0 : up.share(b)];
    const inside = shares.map((share) => Math.min(Math.max(share, 0), 1));
    const place = `translate(${x(inside[0]) - 7 * (a === null)} ${y(inside[1]) + 7 * (b === null)})`;
    const attributes = { class: `mark ${kind} ${a === null || b === null ? "hollow" : ""}`, transform: place };
    if (shares.every((share, n) => share === inside[n])) return add("circle", { ...attributes, r: size }, svg("title", {}, tip));
    const turn = (Math.atan2(Math.sign(inside[1] - shares[1]), Math.sign(shares[0] - inside[0])) * 180) / Math.PI;
    key("beyond", "Beyond the edge");
    return add("polygon", { ...attributes, transform: `${place} rotate(${turn})`, points: triangle(size) }, svg("title", {}, tip));
  }

  const label = (a, b, text, kind = "") => add("text", { class: kind, x: x(across.share(a)) + 9, y: y(up.share(b)) - 5 }, text);
  const line = (as, bs) => add("polyline", { class: "line", points: as.map((a, at) => `${x(across.share(a))},${y(up.share(bs[at]))}`).join(" ") });
  return { add, mark, label, line, key, x, y, across, up };
}
