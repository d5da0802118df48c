// The views of fields with one axis, and with none.
import { html, sharpContext } from "./dom.js";
import { clamp, formatNumber, formatPoint, pointAt, rangeOf, realsOf } from "./numbers.js";

const colours = ["#5eead4", "#c4b5fd", "#fcd34d", "#fb7185", "#7dd3fc", "#bef264", "#fdba74"];
const maxLinePoints = 2048;
const maxSamples = 600;
const margin = { top: 8, bottom: 22, right: 4 };

/** Returns round numbers within a range, for the ticks of an axis. */
function ticksOf(low, high) {
  const rough = (high - low) / 6;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step);
  const ticks = Array.from({ length: 7 }, (_, k) => (first + k) * step);
  return ticks.filter((tick) => tick <= high);
}

function legendOf(field) {
  return colours.slice(0, realsOf(field)).map((colour, k) => {
    const isComplex = field.element === "complex";
    const component = field.tensor.length > 0 ? `[${isComplex ? k >> 1 : k}]` : "";
    const key = html("span", { class: "key" }, (isComplex ? ["re", "im"][k % 2] : "") + component);
    key.style.setProperty("--colour", colour);
    return key;
  });
}

/** Plots samples of the form { x, reals }, with a curve for each of the first few reals. */
class Plot {
  samples = [];
  tools = [];
  #left = 0;
  #canvas = html("canvas");
  stage = html("div", { class: "stage plot" }, this.#canvas);
  parts = [this.stage];

  constructor(field) {
    this.field = field;
    if (realsOf(field) > 1) this.tools = legendOf(field);
  }

  /** Converts a fraction of the stage's width to a fraction of the x axis. */
  alongAxis(across) {
    const width = this.stage.clientWidth;
    return (across * width - this.#left) / (width - this.#left - margin.right);
  }

  nearest([, across]) {
    const [first, last] = [this.samples[0].x, this.samples.at(-1).x];
    const x = first + this.alongAxis(across) * (last - first);
    const distance = (sample) => Math.abs(sample.x - x);
    return this.samples.reduce((best, one) => (distance(one) < distance(best) ? one : best));
  }

  draw() {
    if (this.samples.length === 0) return;
    const context = sharpContext(this.#canvas);
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    const curves = colours
      .slice(0, realsOf(this.field))
      .map((_, k) => this.samples.map((sample) => sample.reals[k]));
    let { low, high } = rangeOf(curves.flat());
    if (low === high) [low, high] = [low - (Math.abs(low) || 1), high + (Math.abs(high) || 1)];
    const [first, last] = [this.samples[0].x, this.samples.at(-1).x];
    const ticks = ticksOf(low, high);
    const labels = ticks.map((tick) => formatNumber(tick, 9));
    context.font = `10px ${getComputedStyle(this.stage).getPropertyValue("--mono")}`;
    this.#left = 8 + Math.max(16, ...labels.map((label) => context.measureText(label).width));

    const [left, right, floor] = [this.#left, width - margin.right, height - margin.bottom];
    const xOf = (x) => left + (right - left) * (last > first ? (x - first) / (last - first) : 0.5);
    const yOf = (y) => floor - ((floor - margin.top) * (y - low)) / (high - low);
    context.fillStyle = "#272f40";
    for (const tick of ticks) context.fillRect(left, Math.round(yOf(tick)), right - left, 1);
    context.fillStyle = "#8d99b0";
    context.fillText(first.toLocaleString("en"), left, height - 3);
    context.textAlign = "right";
    context.fillText(last.toLocaleString("en"), right, height - 3);
    ticks.forEach((tick, k) => context.fillText(labels[k], left - 8, yOf(tick) + 4));
    curves.forEach((curve, k) => {
      const points = curve.map((y, at) => [xOf(this.samples[at].x), yOf(y)]);
      drawCurve(context, points, colours[k], curves.length === 1 ? floor : null);
    });
  }
}

/** Draws a curve, with gaps where it is not finite. The area down to `floor`, if any, is shaded. */
function drawCurve(context, points, colour, floor) {
  const path = new Path2D();
  points.forEach(([x, y], k) => {
    if (Number.isFinite(points[k - 1]?.[1])) path.lineTo(x, y);
    else path.moveTo(x, y);
  });
  context.strokeStyle = context.fillStyle = colour;
  Object.assign(context, { lineWidth: 1.6, lineJoin: "round" });
  context.stroke(path);
  context.beginPath();
  context.arc(...points.at(-1), 2.5, 0, 2 * Math.PI);
  context.fill();
  if (floor === null || !points.every(([, y]) => Number.isFinite(y))) return;
  path.lineTo(points.at(-1)[0], floor);
  path.lineTo(points[0][0], floor);
  context.fillStyle = context.createLinearGradient(0, 0, 0, floor);
  context.fillStyle.addColorStop(0, `${colour}40`);
  context.fillStyle.addColorStop(1, `${colour}00`);
  context.fill(path);
}

export class LinePlot extends Plot {
  axes = [0];
  counts = this.field.shape;

  get #stride() {
    const points = clamp(Math.floor(2 ** 20 / realsOf(this.field)), 1, maxLinePoints);
    return Math.ceil(this.field.shape[0] / points);
  }

  index() {
    return [[0, this.field.shape[0], this.#stride]];
  }

  pointAt([, across]) {
    return [pointAt(this.alongAxis(across), this.field.shape[0])];
  }

  show({ reals }) {
    const count = realsOf(this.field);
    this.samples = Array.from({ length: reals.length / count }, (_, k) => ({
      x: k * this.#stride,
      reals: reals.subarray(k * count, (k + 1) * count),
    }));
    this.draw();
  }

  describe(position) {
    const { x, reals } = this.nearest(position);
    return `[${x}] = ${formatPoint(this.field, reals)}`;
  }
}

/** Plots the values of a 0-D field that the page has fetched, against time. */
export class RunningPlot extends Plot {
  #latest = html("p", { class: "latest" }, "–");
  parts = [this.#latest, this.stage];

  index() {
    return [];
  }

  show({ time, reals }) {
    // After a reset, the old curve would lie in the future.
    const earlier = this.samples.filter((sample) => sample.x < time);
    const wentBack = this.samples.at(-1)?.x > time;
    this.samples = [...(wentBack ? [] : earlier), { x: time, reals }].slice(-maxSamples);
    this.#latest.textContent = formatPoint(this.field, reals, reals.length > 1 ? 4 : 7);
    this.draw();
  }

  describe(position) {
    const { x, reals } = this.nearest(position);
    return `at time ${x.toLocaleString("en")}: ${formatPoint(this.field, reals)}`;
  }
}
