import { snapshot } from "./api.js";
import { titleOf } from "./axis.js";
import { Chart } from "./chart.js";
import { html, isPressed, positionOn, toggle } from "./dom.js";
import { clamp, formatCount, realsOf } from "./numbers.js";
import { describePoint } from "./plots.js";
import { csvOf } from "./saving.js";
import { describeRange } from "./survey.js";

const maxRealsAtOnce = 2 ** 19;
// A drag that strays less than this fraction of the picture from a row or column follows it.
const snapDistance = 0.02;

/** Returns the points that are nearest to a line: one in each row or column, whichever are more. */
function pointsBetween(from, to) {
  const steps = Math.max(...to.map((end, k) => Math.abs(end - from[k])));
  return Array.from({ length: steps + 1 }, (_, step) =>
    from.map((start, k) => start + Math.round(((to[k] - start) * step) / Math.max(steps, 1))),
  );
}

const boxAround = (a, b) => a.map((end, k) => [Math.min(end, b[k]), Math.max(end, b[k]) + 1, 1]);

/** Splits a line into pieces, each of whose bounding boxes has at most `maxPoints`. */
function piecesOf(points, maxPoints) {
  const [rows, columns] = boxAround(points[0], points.at(-1)).map(([start, stop]) => stop - start);
  if (rows * columns <= maxPoints || points.length === 1) return [points];
  const halves = [points.slice(0, points.length >> 1), points.slice(points.length >> 1)];
  return halves.flatMap((half) => piecesOf(half, maxPoints));
}

/** A plot of a picture's values along a line, from every point on that line. */
export class Profile {
  /** The line's two ends, each as [row, column]. */
  ends = null;
  #field;
  #slicer;
  #chart;
  #boxes = ["First", "Last"].map((end) =>
    html("input", { class: "point", "aria-label": `${end} point of the profile: row, column` }),
  );
  #data = null;
  #lines = [];

  constructor(field, stage, slicer, viewport, { redraw, refreshNow }) {
    this.#field = field;
    this.#slicer = slicer;
    this.#chart = new Chart(redraw);
    this.stage = this.#chart.stage;
    const [from, to] = this.#boxes;
    const controls = html("div", { class: "row control" }, "from", from, "to", to);
    controls.append(this.#chart.range.element);
    this.element = html("div", { class: "profile-plot" });
    const moveTo = (ends) => {
      const lengths = slicer.axes.map((axis) => field.shape[axis]);
      this.ends = ends.map((end) =>
        lengths.map((n, k) => clamp(Math.round(end[k]) || 0, 0, n - 1)),
      );
      this.#boxes.forEach((box, k) => (box.value = this.ends[k].join(", ")));
      redraw();
      refreshNow();
    };
    this.button = toggle("profile", "Plot the values along a line, which a drag draws", () => {
      this.element.replaceChildren(...(this.isOn ? [controls, ...this.#chart.parts] : []));
      stage.classList.toggle("profiled", this.isOn);
      this.reset();
    });
    /** Puts the line across the middle of what is shown. */
    this.reset = () => moveTo([viewport.pointAt([0.5, 0]), viewport.pointAt([0.5, 1])]);
    for (const box of this.#boxes) {
      box.onchange = () => moveTo(this.#boxes.map((one) => one.value.match(/-?[\d.]+/g) ?? []));
    }

    let start = null;
    stage.addEventListener("pointerdown", (event) => {
      start = this.isOn && !viewport.isPainting ? positionOn(stage, event) : null;
      if (start) stage.setPointerCapture(event.pointerId);
    });
    stage.addEventListener("pointermove", (event) => {
      if (event.buttons !== 1) start = null;
      if (!start) return;
      const snapped = (at, k) => (Math.abs(at - start[k]) < snapDistance ? start[k] : at);
      const end = positionOn(stage, event).map(snapped);
      if (String(end) !== String(start)) moveTo([start, end].map((one) => viewport.pointAt(one)));
    });
  }

  get isOn() {
    return isPressed(this.button);
  }

  get problem() {
    return this.isOn ? this.#chart.range.problem : "";
  }

  /** Returns the data for `set`, which is null while the profile is off. */
  async fetch() {
    if (!this.isOn) return null;
    const each = realsOf(this.#field);
    const { axes } = this.#slicer;
    const line = pointsBetween(...this.ends);
    const points = line.map((pair) => this.#slicer.withSlice(pair));
    const pieces = piecesOf(line, maxRealsAtOnce / each).map((piece) => {
      const box = boxAround(piece[0], piece.at(-1));
      return { piece, box, index: this.#slicer.withSlice(box) };
    });
    const [values, times] = [[], []];
    for (const { piece, box, index } of pieces) {
      const { time, reals } = await snapshot(this.#field, index);
      const [[top], [left, right]] = box;
      for (const [row, column] of piece) {
        const at = each * ((row - top) * (right - left) + column - left);
        values.push(reals.slice(at, at + each));
      }
      times.push(time);
    }
    return { axes, points, values, times: [...new Set([times[0], times.at(-1)])] };
  }

  set(data) {
    this.#data = data;
  }

  /** Returns the x axis: a coordinate for a row or a column, and otherwise the distance covered. */
  #distances() {
    const { points } = this.#data;
    const moving = this.#data.axes.filter((axis) => points[0][axis] !== points.at(-1)[axis]);
    const axes = moving.map((axis) => this.#field.axes[axis]);
    if (axes.length === 1 && (axes[0].isMonotonic || !axes[0].hasCoordinates)) {
      const xs = points.map((point) => axes[0].valueAt(point[moving[0]]));
      return { xs, xTitle: axes[0].title, isWhole: !axes[0].hasCoordinates };
    }
    const isMetric =
      axes.length === 2 && axes.every((one) => one.isMonotonic && one.units === axes[0].units);
    const offset = (point, k) => {
      const [from, to] = [points[0][moving[k]], point[moving[k]]];
      return isMetric ? axes[k].valueAt(to) - axes[k].valueAt(from) : to - from;
    };
    const xs = points.map((point) => Math.hypot(...moving.map((_, k) => offset(point, k))));
    const units = isMetric ? axes[0].units : "points";
    return { xs, xTitle: titleOf({ name: "distance", units }), isWhole: !isMetric };
  }

  /** Each of the `levels` has a `name`, and a function `level` as an aspect does. */
  draw(levels, name, units) {
    if (!this.isOn || !this.#data) return;
    const { xs, xTitle, isWhole } = this.#distances();
    this.#lines = levels.map((one) => {
      const values = this.#data.values.map((reals) => one.level(reals, 0));
      return { name: one.name, units, low: values, high: values };
    });
    const yTitle = titleOf({ name, units });
    this.#chart.set({ starts: xs, ends: xs, lines: this.#lines, xTitle, yTitle, isWhole });
    this.#chart.draw();
  }

  notes(units) {
    if (!this.isOn || !this.#data) return [];
    const { points, times } = this.#data;
    const when = times.length > 1 ? `, read in steps ${times.map(formatCount).join("–")}` : "";
    const range = describeRange(this.#chart.extremes, units).replace(/^./, (c) => c.toLowerCase());
    return [
      `Profile of ${formatCount(points.length)} points${when}: ${range}.`,
      ...this.#chart.notes,
    ];
  }

  describe([, across]) {
    if (!this.#data) return "";
    const sample = this.#chart.sampleAt(across);
    return describePoint(this.#field, this.#data.points[sample], this.#data.values[sample]);
  }

  csv() {
    if (!this.isOn || !this.#data) throw new Error("Switch the profile on first.");
    const { points } = this.#data;
    return csvOf([
      ...this.#field.axes.map((axis, k) => [axis.title, points.map((at) => axis.valueAt(at[k]))]),
      ...this.#lines.map((line) => [titleOf(line), line.low]),
    ]);
  }
}
