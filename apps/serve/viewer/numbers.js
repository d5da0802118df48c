// Shapes, ranges, and numbers as text.

export const product = (shape) => shape.reduce((a, b) => a * b, 1);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Returns the index of the point at a fraction of an axis's length. */
export const pointAt = (fraction, length) => clamp(Math.floor(fraction * length), 0, length - 1);

/** Returns how many real numbers a field has at each point. */
export const realsOf = (field) => product(field.tensor) * (field.element === "complex" ? 2 : 1);

/** Returns the shape of a point's value in JSON, where a complex number is a pair. */
export const jsonShape = (field) =>
  field.element === "complex" ? [...field.tensor, 2] : field.tensor;

export function nest(numbers, [length, ...rest]) {
  if (length === undefined) return numbers[0];
  const size = product(rest);
  return Array.from({ length }, (_, k) => nest(numbers.slice(k * size, (k + 1) * size), rest));
}

/** Returns the lowest and highest finite values, and how many values are not finite. */
export function rangeOf(values) {
  let [low, high, notFinite] = [Infinity, -Infinity, 0];
  for (let k = 0; k < values.length; ++k) {
    const value = values[k];
    if (!Number.isFinite(value)) {
      ++notFinite;
      continue;
    }
    if (value < low) low = value;
    if (value > high) high = value;
  }
  return low <= high ? { low, high, notFinite } : { low: 0, high: 0, notFinite };
}

export function formatNumber(value, digits = 4) {
  if (!Number.isFinite(value) || (Number.isInteger(value) && Math.abs(value) < 1e7)) {
    return String(value);
  }
  const rounded = Number(value.toPrecision(digits));
  const isPlain = Math.abs(rounded) >= 1e-3 && Math.abs(rounded) < 1e7;
  return isPlain ? String(rounded) : rounded.toExponential();
}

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
