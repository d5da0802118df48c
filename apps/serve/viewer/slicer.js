import { html, menu } from "./dom.js";

/** Chooses the two axes of a field that a picture shows, and the position along each other axis. */
export class Slicer {
  #field;
  #pinned;
  /** A slider for each free axis before the last three, by its number. */
  #leading = new Map();
  #axisMenu;
  #slider = html("input", { type: "range", "aria-label": "Slice" });
  #label = html("span", { class: "slice" });

  /** `pinned` returns the index of the first axes, which are chosen elsewhere. */
  constructor(field, pinned, onMove, onTurn) {
    this.#field = field;
    this.#pinned = pinned;
    const free = [...field.shape.keys()].slice(pinned().length);
    for (const axis of free.slice(0, -3)) {
      const range = { max: field.shape[axis] - 1, value: Math.floor(field.shape[axis] / 2) };
      const label = { "aria-label": `Position along ${field.axes[axis].name}` };
      this.#leading.set(axis, html("input", { type: "range", ...range, ...label }));
    }
    const sliders = [...this.#leading.values(), this.#slider];
    for (const slider of sliders) slider.oninput = onMove;
    const names = free.slice(-3).map((axis) => field.axes[axis].name);
    this.#axisMenu = menu("Axis", names, () => {
      this.#chooseAxes();
      onTurn();
    });
    this.element = html("div", { class: "row" }, this.#label, this.#axisMenu, ...sliders);
    this.element.hidden = free.length < 3;
    this.#chooseAxes();
  }

  #chooseAxes() {
    const { shape } = this.#field;
    const sliced = this.element.hidden ? -1 : shape.length - 3 + this.#axisMenu.selectedIndex;
    /** The numbers of the axes that run down and across the picture. */
    this.axes = [...shape.keys()].filter((axis) => axis !== sliced).slice(-2);
    this.#slider.max = (shape[sliced] ?? 1) - 1;
    this.#slider.value = Math.floor((shape[sliced] ?? 0) / 2);
  }

  #sliderOf(axis) {
    return this.#leading.get(axis) ?? this.#slider;
  }

  #slicedAxes() {
    const all = [...this.#field.shape.keys()];
    return all.filter((axis) => axis >= this.#pinned().length && !this.axes.includes(axis));
  }

  /** Returns an entry for each axis of the field: from `pair` if it is shown, or else the slice. */
  withSlice(pair) {
    const all = this.#pinned();
    for (const axis of this.#slicedAxes()) all[axis] = this.#sliderOf(axis).valueAsNumber;
    this.axes.forEach((axis, k) => (all[axis] = pair[k]));
    return all;
  }

  /** Moves to the slice that holds a point. */
  moveTo(point) {
    for (const axis of this.#slicedAxes()) this.#sliderOf(axis).value = point[axis];
  }

  /** Names the slice that an index picks. */
  show(index) {
    const texts = this.#field.axes.flatMap((axis, k) => {
      if (k < this.#pinned().length || Array.isArray(index[k])) return [];
      return axis.hasCoordinates ? axis.describe(index[k]) : `${axis.name} at ${index[k]}`;
    });
    this.#label.textContent = texts.join(", ");
  }
}
