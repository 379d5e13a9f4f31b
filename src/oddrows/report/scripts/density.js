// Some rows, marked over the density of all rows in two columns.

const decoded = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
const background = content.background.map(decoded);

// `bins` give each row's bin in each column. A row in no bin is not drawn.
function shadedChart(holder, [up, across], bins) {
  const axis = (column) => linearAxis(content.names[column], ...content.ranges[column]);
  const [columns, lines] = [content.bins[across], up === across ? 1 : content.bins[up]];
  const counts = new Uint32Array(columns * lines);
  bins[across].forEach((a, row) => {
    const b = up === across ? 0 : bins[up][row];
    if (a < columns && b < lines) counts[a * lines + b] += 1;
  });
  const most = counts.reduce((a, b) => Math.max(a, b), 1);
  const plot =
    up === across
      ? chart(holder, axis(across), linearAxis("Count", 0, most), `The spread of ${content.names[up]}`)
      : chart(holder, axis(across), axis(up), `${content.names[up]} against ${content.names[across]}`);
  const width = plot.x(1 / columns) - plot.x(0);
  counts.forEach((count, place) => {
    if (!count) return;
    const line = place % lines;
    const [bottom, top] = up === across ? [0, count / most] : [line / lines, (line + 1) / lines];
    const opacity = 0.18 + (0.72 * Math.log(count)) / Math.log(most + 1);
    const corner = { x: plot.x(Math.floor(place / lines) / columns), y: plot.y(top) };
    plot.add("rect", { class: "shade", ...corner, width, height: plot.y(bottom) - plot.y(top), opacity, "shape-rendering": "crispEdges" });
  });
  return plot;
}

// Each of `points` has `values`, a `name`, a `kind` of mark and its `meaning`, and may have `open`.
function densityChart(holder, pair, points, size = 4.5) {
  const plot = shadedChart(holder, pair, background);
  plot.key("shade", `Few to many rows${content.sampled}`);
  let blanks = 0;
  for (const { values, name, kind, meaning, label, open } of points) {
    const [up, across] = pair.map((column) => values[column]);
    const height = pair[0] === pair[1] ? 0 : up;
    const tip = `${name}: ${[...new Set(pair)].reverse().map((column) => number(values[column])).join(", ")}`;
    plot.key("dot", meaning, kind);
    const mark = plot.mark(across, height, tip, kind, size);
    if (label) plot.label(across, height, label, "title");
    if (open) filled(mark, { onclick: open }, []).classList.add("opens");
    blanks += up === null || across === null;
  }
  if (blanks) plot.key("dot", `${counted(blanks, "row")} with no number to plot, drawn in the margin`, "hollow");
}

function offerPairs(redraw) {
  if (!content.names.length) return;
  ["up", "across"].forEach((id, place) => {
    byId(id).append(...content.names.map((name, column) => html("option", { value: column }, name)));
    byId(id).value = view.pair[place];
    byId(id).onchange = () => {
      view.pair[place] = Number(byId(id).value);
      remember();
      redraw();
    };
  });
}
