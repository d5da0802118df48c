import { aspectsOf } from "./aspects.js";
import { html, menu } from "./dom.js";
import { clamp, formatNumber, formatPoint, pointAt, rangeOf, realsOf } from "./numbers.js";
import {
  drawArrows,
  drawLevels,
  drawPalette,
  drawRgb,
  grayPalette,
  phasePalette,
} from "./shading.js";
import { Viewport } from "./viewport.js";

// The limits on how much of a field is sampled for one frame. apps/bench/serve.py uses the same.
const limits = { points: 512 ** 2, reals: 2 ** 20, side: 2048 };

const fullTurn = { low: -Math.PI, high: Math.PI };

/** A bar of colours between two numbers. */
function scaleBar() {
  const [low, bar, high] = [html("span"), html("canvas"), html("span")];
  const element = html("div", { class: "row scale" }, low, bar, high);
  const show = (range, palette) => {
    element.hidden = false;
    // Ends that lie close together need more digits to tell them apart.
    const shared = Math.log10(Math.abs(range.high) / (range.high - range.low));
    const digits = Number.isFinite(shared) ? clamp(Math.floor(shared) + 3, 3, 15) : 5;
    low.textContent = range === fullTurn ? "−π" : formatNumber(range.low, digits);
    high.textContent = range === fullTurn ? "π" : formatNumber(range.high, digits);
    drawPalette(bar, palette);
  };
  return { element, show };
}

/** The view of a field with two axes, or of a slice of one with more. */
export class Picture {
  #field;
  #colormaps;
  #aspects;
  #frame = null;
  #range = null;
  #pixels = html("canvas");
  #arrows = html("canvas");
  #scales = [scaleBar(), scaleBar()];
  #aspectMenu;
  #colormapMenu;
  #hold = html("button", { class: "hold", "aria-pressed": false, title: "Keep the scale" }, "hold");
  #axisMenu;
  #slider = html("input", { type: "range", "aria-label": "Slice" });
  #sliceLabel = html("span");
  /** A slider for each axis before the last three. */
  #leading;
  #viewport;

  constructor(field, colormaps, refreshNow) {
    this.#field = field;
    this.#colormaps = colormaps;
    this.#aspects = aspectsOf(field);
    const labels = this.#aspects.map((aspect) => aspect.label);
    this.#aspectMenu = menu("Show", labels, () => this.#setHold(false));
    this.#colormapMenu = menu("Colour map", ["auto", ...colormaps.keys()], () => this.draw());
    this.#hold.onclick = () => this.#setHold(this.#hold.ariaPressed !== "true");
    this.#leading = field.shape.slice(0, -3).map((length, axis) => {
      const range = { type: "range", max: length - 1, value: Math.floor(length / 2) };
      const slider = html("input", { ...range, "aria-label": `Axis ${axis}` });
      slider.oninput = refreshNow;
      return slider;
    });
    const lastAxes = [0, 1, 2].map((k) => `axis ${this.#leading.length + k}`);
    this.#axisMenu = menu("Axis", lastAxes, () => this.#chooseAxes());
    this.#slider.oninput = refreshNow;

    const controls = [...this.#leading, this.#axisMenu, this.#slider, this.#sliceLabel];
    const slicer = html("div", { class: "row" }, ...controls);
    slicer.hidden = field.shape.length < 3;
    this.stage = html("div", { class: "stage picture" }, this.#pixels, this.#arrows);
    this.#viewport = new Viewport(this.stage, refreshNow);
    this.parts = [this.stage, slicer, ...this.#scales.map((scale) => scale.element)];
    this.tools = [this.#viewport.button, this.#aspectMenu, this.#colormapMenu, this.#hold];
    this.#chooseAxes();
    this.isWide = field.shape.at(-1) > 2.5 * field.shape.at(-2) && field.shape.at(-1) >= 256;
  }

  #chooseAxes() {
    const { shape } = this.#field;
    const sliced = shape.length > 2 ? this.#leading.length + this.#axisMenu.selectedIndex : -1;
    this.axes = [...shape.keys()].filter((axis) => axis !== sliced).slice(-2);
    this.#slider.max = (shape[sliced] ?? 1) - 1;
    this.#slider.value = Math.floor((shape[sliced] ?? 0) / 2);
    const [rows, columns] = this.axes.map((axis) => shape[axis]);
    this.stage.style.setProperty("--aspect", clamp(columns / rows, 1 / 4, 8));
    this.#viewport.fit([rows, columns]);
  }

  #setHold(isHeld) {
    this.#hold.ariaPressed = isHeld;
    this.draw();
  }

  /** Returns an entry for each axis of the field: from `pair` if it is shown, or else the slice. */
  #withSlice(pair) {
    const sliderOf = (axis) => this.#leading[axis] ?? this.#slider;
    const all = this.#field.shape.map((_, axis) => sliderOf(axis).valueAsNumber);
    this.axes.forEach((axis, k) => (all[axis] = pair[k]));
    return all;
  }

  /** The number of points that are shown along each of the two axes. */
  get counts() {
    return this.#viewport.spans.map((span) => span.count);
  }

  index() {
    const points = clamp(limits.reals / realsOf(this.#field), 1, limits.points);
    const shorter = Math.min(...this.counts, Math.sqrt(points));
    const side = Math.floor(Math.min(points / shorter, limits.side));
    const range = ({ first, count }) => [first, first + count, Math.ceil(count / side)];
    return this.#withSlice(this.#viewport.spans.map(range));
  }

  pointAt(position) {
    return this.#withSlice(this.#viewport.pointAt(position));
  }

  /** A frame keeps its own index, since the controls may have moved on while it was fetched. */
  show({ reals, index }) {
    const axes = [...index.keys()].filter((axis) => Array.isArray(index[axis]));
    const lengthOf = ([start, stop, step]) => Math.ceil((stop - start) / step);
    const size = axes.map((axis) => lengthOf(index[axis]));
    this.#frame = { reals, index, axes, size };
    this.#sliceLabel.textContent = index.filter(Number.isInteger).join(", ");
    this.#pixels.classList.toggle("coarse", Math.max(...size) <= 100);
    this.draw();
  }

  /** Returns the point whose pixel is at a position, and its numbers. */
  #sampleAt(position) {
    const { reals, index, axes, size } = this.#frame;
    const pixel = size.map((length, k) => pointAt(position[k], length));
    const point = [...index];
    axes.forEach((axis, k) => (point[axis] = index[axis][0] + pixel[k] * index[axis][2]));
    const count = realsOf(this.#field);
    const at = (pixel[0] * size[1] + pixel[1]) * count;
    return { point, reals: reals.subarray(at, at + count) };
  }

  describe(position) {
    const { point, reals } = this.#sampleAt(position);
    return `[${point.join(", ")}] = ${formatPoint(this.#field, reals)}`;
  }

  #levels(level) {
    const { reals } = this.#frame;
    const count = realsOf(this.#field);
    if (count === 1) return reals;
    const levels = new Float64Array(reals.length / count);
    for (let k = 0; k < levels.length; ++k) levels[k] = level(reals, k * count);
    return levels;
  }

  /**
   * Returns the range and the colour map. In "auto", a field with both signs is centred on a
   * diverging map.
   */
  #colouring({ low, high }) {
    const chosen = this.#colormapMenu.value;
    if (chosen !== "auto") return [{ low, high }, this.#colormaps.get(chosen)];
    const reach = Math.max(-low, high);
    return Math.min(-low, high) > 0.2 * reach
      ? [{ low: -reach, high: reach }, this.#colormaps.get("coolwarm")]
      : [{ low, high }, this.#colormaps.get(this.#field.tensor.length ? "magma" : "viridis")];
  }

  draw() {
    if (!this.#frame) return;
    const { reals, size, axes } = this.#frame;
    const { style, level, phase } = this.#aspects[this.#aspectMenu.selectedIndex];
    this.#colormapMenu.hidden = style !== "map" && style !== "arrows";
    this.#hold.hidden = style === "rgb" || style === "phase";
    this.#arrows.hidden = style !== "arrows";
    for (const scale of this.#scales) scale.element.hidden = true;
    if (style === "rgb") return drawRgb(this.#pixels, size, reals);

    const levels = this.#levels(level);
    if (this.#hold.ariaPressed !== "true" || !this.#range) this.#range = rangeOf(levels);
    const { high } = this.#range;
    if (style === "polar") {
      const brightness = (k) => Math.min(levels[k] / high, 1);
      drawLevels(this.#pixels, size, this.#levels(phase), fullTurn, phasePalette, brightness);
      this.#scales[0].show({ low: 0, high }, grayPalette);
      this.#scales[1].show(fullTurn, phasePalette);
      return;
    }
    const colouring = style === "phase" ? [fullTurn, phasePalette] : this.#colouring(this.#range);
    drawLevels(this.#pixels, size, levels, ...colouring);
    this.#scales[0].show(...colouring);
    if (style === "arrows") {
      const vectorAt = (position) => axes.map((axis) => this.#sampleAt(position).reals[axis]);
      drawArrows(this.#arrows, size, vectorAt, high);
    }
  }
}
