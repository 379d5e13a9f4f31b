// Axes: their ticks, and the share of their length at which a value lies.

function linearAxis(title, low, high) {
  if (!(high > low)) [low, high] = [low - 1, high + 1];
  const rough = (high - low) / 7;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const first = Math.ceil(low / step);
  const ticks = Array.from({ length: 9 }, (_, n) => (first + n) * step).filter((tick) => tick <= high);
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
