// The view of a field along its one axis, and what it shares with the view over time.
import { titleOf } from "./axis.js";
import { Chart, maxLines } from "./chart.js";
import { menu } from "./dom.js";
import { nameOfReal } from "./metadata.js";
import { clamp, formatPoint, product, realsOf, withUnits } from "./numbers.js";
import { describeExtremes, describeSampling } from "./survey.js";

// The limits on how much of a field is sampled for one frame. apps/bench/serve.py uses the same.
const limits = { points: 2 ** 18, reals: 2 ** 20 };
const maxGroups = 256;

/**
 * A view that is a chart, with a line for each real number in the axes from `firstAxis` on. If
 * there are many, a menu picks a group of them.
 */
export class Plot {
  #firstAxis;
  #groupMenu;

  constructor(field, firstAxis, { redraw, refreshNow }) {
    this.field = field;
    this.#firstAxis = firstAxis;
    this.lineCount = product(field.shape.slice(firstAxis)) * realsOf(field);
    const length = Math.min(Math.ceil(this.lineCount / maxLines), maxGroups);
    const last = (k) => Math.min((k + 1) * maxLines, this.lineCount) - 1;
    const groups = Array.from({ length }, (_, k) => `lines ${k * maxLines}–${last(k)}`);
    this.#groupMenu = menu("Lines", groups, refreshNow);
    this.chart = new Chart(redraw);
    this.stage = this.chart.stage;
    this.parts = this.chart.parts;
    this.tools = [this.#groupMenu, this.chart.range.element];
  }

  get settings() {
    return this.#groupMenu.selectedIndex;
  }

  get problem() {
    return this.chart.range.problem;
  }

  /** Returns the `place` and the `name` of each real number that has a line now. */
  chosenLines() {
    const first = this.#groupMenu.selectedIndex * maxLines;
    return Array.from({ length: Math.min(maxLines, this.lineCount - first) }, (_, k) => ({
      place: first + k,
      name: nameOfReal(this.field, first + k, this.#firstAxis),
    }));
  }
}

export class LinePlot extends Plot {
  #pinned;
  #axis;
  #frame = null;
  #exact = null;

  /** `context.pinned` returns the index of the axes that come before the plotted one. */
  constructor(field, context) {
    super(field, field.shape.length, context);
    this.#pinned = context.pinned;
    this.#axis = field.axes.at(-1);
    this.axes = [field.shape.length - 1];
    this.counts = field.shape.slice(-1);
  }

  index() {
    const points = clamp(Math.floor(limits.reals / realsOf(this.field)), 1, limits.points);
    return [...this.#pinned(), [0, this.counts[0], Math.ceil(this.counts[0] / points)]];
  }

  pointAt([, across]) {
    const sample = this.#frame ? this.chart.sampleAt(across) : 0;
    return [...this.#pinned(), sample * this.index().at(-1)[2]];
  }

  #xOf(point) {
    return this.#axis.isMonotonic ? this.#axis.valueAt(point) : point;
  }

  show(frame) {
    this.#frame = frame;
    const [axis, each, stride] = [this.#axis, realsOf(this.field), frame.index.at(-1)[2]];
    const length = frame.reals.length / each;
    const column = (valueOf) => new Float64Array(length).map((_, k) => valueOf(k));
    const xs = column((k) => this.#xOf(k * stride));
    const lines = this.chosenLines().map(({ place, name }) => {
      const values = column((k) => frame.reals[k * each + place]);
      return { name, low: values, high: values };
    });
    this.chart.set({
      starts: xs,
      ends: xs,
      lines,
      xTitle: axis.isMonotonic || !axis.hasCoordinates ? axis.title : `index along ${axis.name}`,
      yTitle: titleOf(this.field),
      isWhole: !axis.isMonotonic,
    });
  }

  /** The server's summary is of the points' magnitudes, which are the line only if there is one. */
  draw(survey, flagged) {
    this.#exact = this.lineCount === 1 ? survey : null;
    const isOnLine = flagged?.slice(0, -1).every((at, axis) => at === this.#frame.index[axis]);
    const marks = isOnLine ? [this.#xOf(flagged.at(-1))] : [];
    this.chart.draw(this.#exact?.isCurrent ? this.#exact : null, marks);
  }

  notes() {
    const { index } = this.#frame;
    return [
      describeSampling(index),
      ...describeExtremes(this.field, index, this.chart.extremes, this.#exact),
      ...this.chart.notes,
    ];
  }

  describe([, across]) {
    const { index, reals } = this.#frame;
    const [sample, each] = [this.chart.sampleAt(across), realsOf(this.field)];
    const point = [...index.slice(0, -1), sample * index.at(-1)[2]];
    return describePoint(this.field, point, reals.subarray(sample * each, (sample + 1) * each));
  }
}

/** Returns the text for the point under the pointer: its index, its value and its coordinates. */
export function describePoint(field, point, reals) {
  const value = `[${point.join(", ")}] = ${withUnits(formatPoint(field, reals), field.units)}`;
  const places = field.axes.flatMap((axis, k) =>
    axis.hasCoordinates ? axis.describe(point[k]) : [],
  );
  return places.length > 0 ? `${value}\n${places.join(", ")}` : value;
}
