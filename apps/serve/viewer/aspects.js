// The aspects of a field with two or more axes: the ways to display it, such as by magnitude.
import { product, realsOf } from "./numbers.js";

const maxListedComponents = 256;

/**
 * Returns a field's aspects, the default first. Each has a `label`, a `style` of drawing, and a
 * function `level(reals, at)` that gives the value to show for the point starting at `reals[at]`.
 * `quantity` names that value, and `reals` tells the server which of a point's numbers give it.
 */
export function aspectsOf(field) {
  const count = realsOf(field);
  const components = product(field.tensor);
  const part = (k) => ({ level: (reals, at) => reals[at + k], reals: `${k}` });
  const norm = (first, length) => ({
    level: (reals, at) => {
      let squares = 0;
      for (let k = at + first; k < at + first + length; ++k) squares += reals[k] * reals[k];
      if (squares !== Infinity) return Math.sqrt(squares);
      return reals.subarray(at + first, at + first + length).reduce((a, b) => Math.hypot(a, b), 0);
    },
    reals: `${first}:${first + length}`,
  });
  const angle = (k) => ({ level: (reals, at) => Math.atan2(reals[at + k + 1], reals[at + k]) });

  const aspects = [];
  const add = (label, value, style = "map", more = {}) =>
    aspects.push({
      label: label.trim() || "value",
      quantity: label.trim(),
      ...value,
      style,
      ...more,
    });
  if (field.element !== "complex" && field.tensor.length === 1) {
    if (components === 3 && field.shape.length === 2)
      add("colour", part(0), "rgb", { quantity: "" });
    if (components === field.shape.length) {
      add("arrows", norm(0, count), "arrows", { quantity: "magnitude" });
    }
  }
  if (components > 1) add("magnitude", norm(0, count));
  for (let k = 0; k < Math.min(components, maxListedComponents); ++k) {
    const columns = field.tensor[1];
    const place = columns ? `[${Math.floor(k / columns)}, ${k % columns}]` : `[${k}]`;
    const name = components > 1 ? place : "";
    if (field.element !== "complex") {
      add(name, part(k));
      continue;
    }
    const polar = { phase: angle(2 * k).level, quantity: `${name} magnitude`.trim() };
    add(`${name} magnitude, phase`, norm(2 * k, 2), "polar", polar);
    add(`${name} magnitude`, norm(2 * k, 2));
    add(`${name} phase`, angle(2 * k), "phase");
    add(`${name} real`, part(2 * k));
    add(`${name} imaginary`, part(2 * k + 1));
  }
  return aspects;
}
