import { formatNumber, interpolate, withUnits } from "./numbers.js";
import { roundNumbers, tickText } from "./scale.js";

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
    // Uneven coordinates crowd in places, so each part of the axis gets a round number of its own.
    const reach = (stop - 1 - start) / count;
    const valueNear = (position) => interpolate(this.#positions, this.#values, position);
    const even = roundNumbers(this.valueAt(start), this.valueAt(stop - 1), count);
    const places = [start, ...even.map((value) => this.positionOf(value)), stop - 1];
    places.sort((a, b) => a - b);
    const finer = places.slice(1).flatMap((end, k) => {
      const parts = Math.floor((end - places[k]) / reach);
      return parts < 2 ? [] : roundNumbers(valueNear(places[k]), valueNear(end), parts + 1);
    });
    return [...even, ...finer].map((value) => tick(this.positionOf(value), tickText(value)));
  }
}
