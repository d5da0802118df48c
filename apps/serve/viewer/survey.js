// What is known of the points that a frame leaves out, and the words for it.
import { call, indexText, pathOf } from "./api.js";
import { formatCount, formatNumber, lengthOf, product, unravel, withUnits } from "./numbers.js";
import { digitsToTellApart } from "./range.js";

const stridesOf = (index) => index.filter(Array.isArray).map((range) => range[2]);
const isSubsampled = (index) => stridesOf(index).some((stride) => stride > 1);

/** Returns an index with the same bounds, which skips no point between them. */
export const inFull = (index) =>
  index.map((entry) => (Array.isArray(entry) ? [entry[0], entry[1], 1] : entry));

const coversField = (field, index) => product(index.map(lengthOf)) === product(field.shape);

async function fetchSummary(field, index, reals) {
  const summary = await call(
    "GET",
    `${pathOf(field)}/summary?index=${indexText(index)}&reals=${reals}`,
  );
  return {
    low: summary.low ?? Infinity,
    high: summary.high ?? -Infinity,
    leastPositive: summary.least_positive ?? Infinity,
    notPositive: summary.not_positive,
    nan: summary.nan,
    infinite: summary.infinite,
    first: summary.first_not_finite,
    times: [...new Set([summary.first_time, summary.last_time])],
  };
}

/** Counts the numbers of a frame that are not finite, in the form of a summary. */
function summariseFrame({ reals, index, time }) {
  const summary = { nan: 0, infinite: 0, first: null, times: [time] };
  const counts = index.map(lengthOf);
  for (let k = 0; k < reals.length; ++k) {
    if (Number.isFinite(reals[k])) continue;
    ++summary[Number.isNaN(reals[k]) ? "nan" : "infinite"];
    summary.first ??= unravel(Math.floor((k * product(counts)) / reals.length), counts).map(
      (at, axis) =>
        Array.isArray(index[axis]) ? index[axis][0] + at * index[axis][2] : index[axis],
    );
  }
  return summary;
}

const describeTimes = ({ times }) =>
  `${times.length > 1 ? "in steps" : "at step"} ${times.map(formatCount).join("–")}`;

/**
 * Has the server look at every point of a field whose frames leave some out: at the whole field for
 * NaN and infinity, and at the shown part for its extremes.
 */
export class Survey {
  #field;
  #frame = null;
  #inFrame = null;
  #whole = null;
  #part = null;

  constructor(field) {
    this.#field = field;
  }

  /** A frame's `version` names the state of the simulation, and is a number while it steps. */
  setFrame(frame) {
    if (frame.time < this.#frame?.time) this.#whole = this.#part = null;
    this.#frame = frame;
    this.#inFrame = summariseFrame(frame);
  }

  #subject(reals) {
    return `${inFull(this.#frame.index)} ${reals}`;
  }

  /** `reals` picks the numbers of a point whose extremes are wanted. Returns whether it fetched. */
  async refresh(reals = "") {
    if (!this.#frame || coversField(this.#field, this.#frame.index)) return false;
    const { version, index } = this.#frame;
    const subject = this.#subject(reals);
    const before = [this.#whole, this.#part];
    if (
      isSubsampled(index) &&
      (this.#part?.version !== version || this.#part.subject !== subject)
    ) {
      this.#part = { ...(await fetchSummary(this.#field, inFull(index), reals)), version, subject };
      if (coversField(this.#field, inFull(index))) this.#whole = this.#part;
    }
    if (this.#whole?.version !== version) {
      this.#whole = { ...(await fetchSummary(this.#field, [], reals)), version };
    }
    return before[0] !== this.#whole || before[1] !== this.#part;
  }

  #isCurrent(summary) {
    const { version, time } = this.#frame;
    const isPaused = typeof version === "string";
    return isPaused && summary.version === version && summary.times.every((one) => one === time);
  }

  /** Returns the extremes of all points within a subsampled frame's bounds, or else null. */
  extremes(reals = "") {
    if (!this.#frame || this.#part?.subject !== this.#subject(reals)) return null;
    return isSubsampled(this.#frame.index)
      ? { ...this.#part, isCurrent: this.#isCurrent(this.#part) }
      : null;
  }

  /** Returns the `text` on NaN and infinity, and the position of the `first` if there is one. */
  finding() {
    const isComplete = coversField(this.#field, this.#frame.index);
    const whole = isComplete ? this.#inFrame : this.#whole;
    const isCurrent = isComplete || (whole && this.#isCurrent(whole));
    const found = isCurrent || whole?.first ? whole : this.#inFrame;
    const when = whole && !isCurrent ? ` ${describeTimes(whole)}` : "";
    if (!found.first) {
      if (isComplete) return { text: "" };
      return {
        text: whole
          ? `The whole field ${when ? "was" : "is"} finite${when}.`
          : "Checking the whole field…",
      };
    }
    const counts = [
      found.nan > 0 && `${formatCount(found.nan)} NaN`,
      found.infinite > 0 && `${formatCount(found.infinite)} infinite`,
    ];
    const where = found === whole ? `in the whole field${when}` : "among the numbers drawn";
    const place = found.first.length > 0 ? `, the first at [${found.first.join(", ")}]` : "";
    const text = `NaN or infinite: ${counts.filter(Boolean).join(" and ")} ${where}${place}.`;
    return { text, first: found.first };
  }
}

export function describeSampling(index) {
  return isSubsampled(index) && `Subsampled: 1 point in ${stridesOf(index).join("×")} is drawn.`;
}

export function describeRange({ low, high }, units) {
  if (low > high) return "No finite value";
  const digits = Math.max(digitsToTellApart(low, high), 5);
  const text = (value) => withUnits(formatNumber(value, digits), units);
  return `Min ${text(low)}, max ${text(high)}`;
}

/** Describes the extremes of the `drawn` points, or those of `all` points within their bounds. */
export function describeExtremes(field, index, drawn, all, units = field.units) {
  const where = coversField(field, inFull(index)) ? "" : " in this part";
  if (!isSubsampled(index)) return [`${describeRange(drawn, units)}${where}.`];
  if (all?.isCurrent) return [`${describeRange(all, units)}${where}, with the skipped points.`];
  return [
    `${describeRange(drawn, units)} of the points drawn.`,
    all && `${describeRange(all, units)} with the skipped points ${describeTimes(all)}.`,
  ];
}
