// Shapes, ranges, and numbers as text.

export const product = (shape) => shape.reduce((a, b) => a * b, 1);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Returns the index of the point at a fraction of an axis's length. */
export const pointAt = (fraction, length) => clamp(Math.floor(fraction * length), 0, length - 1);

/** Returns how many real numbers a field has at each point. */
export const realsOf = (field) => product(field.tensor) * (field.element === "complex" ? 2 : 1);

export const realsIn = (field) => product(field.shape) * realsOf(field);

/** Returns the shape of a point's value in JSON, where a complex number is a pair. */
export const jsonShape = (field) =>
  field.element === "complex" ? [...field.tensor, 2] : field.tensor;

export function nest(numbers, [length, ...rest]) {
  if (length === undefined) return numbers[0];
  const size = product(rest);
  return Array.from({ length }, (_, k) => nest(numbers.slice(k * size, (k + 1) * size), rest));
}

/** Returns the index along each axis of a place in C order. */
export const unravel = (place, shape) =>
  shape.map((length, axis) => Math.floor(place / product(shape.slice(axis + 1))) % length);

/** Returns how many points an entry of an index picks: a number, or [start, stop, step]. */
export const lengthOf = (entry) =>
  Array.isArray(entry) ? Math.ceil((entry[1] - entry[0]) / entry[2]) : 1;

/** Returns the extremes of the finite values. Without any, `low` is above `high`. */
export function rangeOf(values) {
  let [low, high, leastPositive, notPositive] = [Infinity, -Infinity, Infinity, 0];
  for (let k = 0; k < values.length; ++k) {
    const value = values[k];
    if (!Number.isFinite(value)) continue;
    if (value < low) low = value;
    if (value > high) high = value;
    if (value <= 0) ++notPositive;
    else if (value < leastPositive) leastPositive = value;
  }
  return { low, high, leastPositive, notPositive };
}

export const unite = (a, b) => ({
  low: Math.min(a.low, b.low),
  high: Math.max(a.high, b.high),
  leastPositive: Math.min(a.leastPositive, b.leastPositive),
  notPositive: a.notPositive + b.notPositive,
});

/** Returns the indices of the two neighbours of `x` among numbers that only rise or only fall. */
function bracket(xs, x) {
  const sign = xs.at(-1) < xs[0] ? -1 : 1;
  let [before, after] = [0, xs.length - 1];
  while (after - before > 1) {
    const middle = (before + after) >> 1;
    if (sign * xs[middle] <= sign * x) before = middle;
    else after = middle;
  }
  return [before, after];
}

export function nearestIn(xs, x) {
  const [before, after] = bracket(xs, x);
  return Math.abs(xs[before] - x) <= Math.abs(xs[after] - x) ? before : after;
}

/** Evaluates the straight lines through the points (xs, ys), whose xs only rise or only fall. */
export function interpolate(xs, ys, x) {
  const [a, b] = bracket(xs, x);
  return x === xs[b] || xs[a] === xs[b]
    ? ys[b]
    : ys[a] + ((ys[b] - ys[a]) * (x - xs[a])) / (xs[b] - xs[a]);
}

export const formatCount = (count) => count.toLocaleString("en");

export const withUnits = (text, units) => (units ? `${text} ${units}` : text);

export function formatNumber(value, digits = 4) {
  if (!Number.isFinite(value) || (Number.isInteger(value) && Math.abs(value) < 1e7)) {
    return String(value);
  }
  const rounded = Number(value.toPrecision(digits));
  const isPlain = Math.abs(rounded) >= 1e-3 && Math.abs(rounded) < 1e7;
  return isPlain ? String(rounded) : rounded.toExponential();
}

/** Formats a snapshot of the clock, without the digits that are only the rounding of its steps. */
export const formatClock = ({ units }, reals) =>
  withUnits(formatNumber(reals[0], reals instanceof Float32Array ? 6 : 12), units);

/** Formats the value of one point, given its real numbers. */
export function formatPoint(field, reals, digits = 5) {
  const maxShown = 9;
  const parts = field.element === "complex" ? 2 : 1;
  const texts = [];
  for (let k = 0; k < Math.min(reals.length, maxShown * parts); k += parts) {
    const imaginary = `${reals[k + 1] < 0 ? "" : "+"}${formatNumber(reals[k + 1], digits)}j`;
    texts.push(formatNumber(reals[k], digits) + (parts === 2 ? imaginary : ""));
  }
  if (reals.length > maxShown * parts) texts.push("…");
  return field.tensor.length > 0 ? `(${texts.join(", ")})` : texts[0];
}

/** Describes a field's type, such as "64×64 complex vector[2]". */
export function describeType({ shape, tensor, element }) {
  const kind = element === "color" ? "colour" : ["", "vector", "matrix"][tensor.length];
  const size = tensor.length > 0 && element !== "color" ? `[${tensor.join("×")}]` : "";
  const words = [shape.join("×"), element === "complex" ? "complex" : "", kind + size];
  return words.filter(Boolean).join(" ") || "number";
}
