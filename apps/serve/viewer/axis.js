import { clamp, formatNumber, interpolate, withUnits } from "./numbers.js";
import { roundestBetween, roundNumbers, tickText } from "./scale.js";

/** Returns a name with its units, as the title of an axis or of a column. */
export const titleOf = ({ name, units }) => (units ? `${name} (${units})` : name);

/** One axis of a field. Without `values`, the coordinate of a point is its index. */
export class Axis {
  #values;
  #positions;

  constructor({ name, units = "", values = null }) {
    this.#values = values;
    this.hasCoordinates = Boolean(values);
    this.name = name;
    this.units = values ? units : "";
    this.title = titleOf(this);
    const sign = values && Math.sign(values[1] - values[0]);
    /** Whether the coordinates only rise or only fall, so that each has one position. */
    this.isMonotonic =
      Boolean(sign) && values.every((value, k) => k === 0 || sign * (value - values[k - 1]) > 0);
    this.#positions = this.isMonotonic && Float64Array.from(values.keys());
    const spacing = values && (values.at(-1) - values[0]) / (values.length - 1);
    const strays = (value, k) => Math.abs(value - values[0] - k * spacing) > Math.abs(spacing) / 2;
    /** Whether equal spacing would put a point more than half a point from its coordinate. */
    this.isUneven = Boolean(values?.some(strays));
  }

  valueAt(index) {
    return this.#values ? this.#values[index] : index;
  }

  /** Returns the position of a coordinate on a monotonic axis, in points and with a fraction. */
  positionOf(value) {
    return interpolate(this.#values, this.#positions, value);
  }

  describe(index) {
    const number = formatNumber(this.valueAt(index), 7);
    return this.#values
      ? `${this.name} = ${withUnits(number, this.units)}`
      : `${this.name} ${index}`;
  }

  /** Returns about `count` ticks for the points from `start` to before `stop`, all equally wide. */
  ticks(start, stop, count) {
    const tick = (position, text) => ({ at: (position + 0.5 - start) / (stop - start), text });
    if (!this.isMonotonic || stop - start === 1) {
      const indices = roundNumbers(start, stop - 1, count, 1);
      return indices.map((index) => tick(index, formatNumber(this.valueAt(index), 7)));
    }
    const values = this.isUneven
      ? this.#unevenTicks(start, stop - 1, count)
      : roundNumbers(this.valueAt(start), this.valueAt(stop - 1), count);
    return values.map((value) => tick(this.positionOf(value), tickText(value)));
  }

  /** Uneven coordinates crowd in places, so each part of the axis gets its own round number. */
  #unevenTicks(first, last, count) {
    const width = (last - first) / count;
    const valueNear = (position) =>
      interpolate(this.#positions, this.#values, clamp(position, first, last));
    return Array.from({ length: count + 1 }, (_, k) =>
      roundestBetween(...[k - 0.3, k + 0.3].map((part) => valueNear(first + part * width))),
    );
  }
}
