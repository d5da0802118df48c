// Maps values to positions along an axis or a colour bar, and picks round numbers for its ticks.
import { formatNumber } from "./numbers.js";

/** Returns about `count` round numbers between two ends, which may come in either order. */
export function roundNumbers(from, to, count, leastStep = 0) {
  const [low, high] = [Math.min(from, to), Math.max(from, to)];
  const rough = Math.max(high / count - low / count, leastStep);
  if (!(rough > 0)) return [low];
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => 1.3 * factor * power >= rough);
  const first = Math.ceil(low / step - 1e-6);
  const numbers = Array.from({ length: 2 * count + 1 }, (_, k) => (first + k) * step);
  return numbers.filter((number) => number <= high + 1e-6 * step);
}

/** Returns the number with the fewest digits between two ends, which may come in either order. */
export function roundestBetween(from, to) {
  const [low, high] = [Math.min(from, to), Math.max(from, to)];
  if (low <= 0 && high >= 0) return 0;
  const top = Math.floor(Math.log10(Math.max(-low, high)));
  for (let power = top; power > top - 14; --power) {
    for (const step of [10, 5, 2].map((factor) => factor * 10 ** power)) {
      const multiple = Math.ceil(low / step) * step;
      if (multiple <= high) return multiple;
    }
  }
  return low;
}

export const tickText = (value) => formatNumber(value, 14);

function logNumbers(low, high, count) {
  const [from, to] = [Math.log10(low), Math.log10(high)];
  if (to - from < 1) return roundNumbers(low, high, count);
  const factors = 3 * (to - from) <= count + 1 ? [1, 2, 5] : [1];
  return roundNumbers(Math.floor(from), to, count, 1)
    .flatMap((power) => factors.map((factor) => factor * 10 ** power))
    .filter((number) => number >= low * (1 - 1e-6) && number <= high * (1 + 1e-6));
}

export class Scale {
  #start;
  #extent;

  /** `low` lies at the fraction 0 and `high` at 1. On a log scale, both must be positive. */
  constructor(low, high, isLog = false) {
    Object.assign(this, { low, high, isLog });
    this.#start = this.#straightened(low);
    this.#extent = this.#straightened(high) - this.#start;
  }

  /** Halving keeps the distance between any two doubles finite. */
  #straightened(value) {
    return this.isLog ? Math.log(value) : value / 2;
  }

  /** Returns whether a finite value has a position. */
  accepts(value) {
    return !this.isLog || value > 0;
  }

  fractionOf(value) {
    return this.#extent === 0 ? 0 : (this.#straightened(value) - this.#start) / this.#extent;
  }

  valueAt(fraction) {
    const straight = this.#start + fraction * this.#extent;
    return this.isLog ? Math.exp(straight) : 2 * straight;
  }

  /** Returns about `count` ticks, each with its `value`, its `text` and the fraction `at`. */
  ticks(count, leastStep = 0) {
    const values = this.isLog
      ? logNumbers(this.low, this.high, count)
      : roundNumbers(this.low, this.high, count, leastStep);
    return values.map((value) => ({ value, at: this.fractionOf(value), text: tickText(value) }));
  }
}
