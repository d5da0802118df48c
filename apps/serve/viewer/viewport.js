import { byId, html, positionOn } from "./dom.js";
import { clamp, pointAt } from "./numbers.js";

const minSide = 8;
const centredSide = 64;

export const wheelFactor = (event) => 2 ** -clamp(event.deltaY / 50, -0.5, 0.5);

/** The part of a picture that is shown. A drag pans it, unless it paints or draws a profile. */
export class Viewport {
  button = html("button", { title: "Show the whole field" }, "whole");
  #size = [1, 1];
  #zoom = 1;
  // The top left corner, in fractions of the whole picture, as [down, across].
  #corner = [0, 0];
  #stage;
  #onChange;

  constructor(stage, onChange) {
    this.#stage = stage;
    this.#onChange = onChange;
    this.button.onclick = () => this.#move(1, [0, 0], [0, 0]);
    const zoomBy = (factor, event) => {
      const position = positionOn(stage, event);
      this.#move(this.#zoom * factor, this.#fractionAt(position), position);
    };
    stage.addEventListener("dblclick", (event) => this.isPainting || zoomBy(4, event));
    stage.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      zoomBy(wheelFactor(event), event);
    });

    let dragAnchor = null;
    stage.addEventListener("pointerdown", (event) => {
      const isTaken = this.isPainting || stage.classList.contains("profiled");
      dragAnchor = isTaken ? null : this.#fractionAt(positionOn(stage, event));
    });
    stage.addEventListener("pointermove", (event) => {
      if (event.buttons !== 1) dragAnchor = null;
      if (dragAnchor) this.#move(this.#zoom, dragAnchor, positionOn(stage, event));
    });
  }

  get isPainting() {
    return byId("brush").checked && this.#stage.classList.contains("paintable");
  }

  /** Zooms in on a point, given as [row, column]. */
  centre(point) {
    const fraction = point.map((at, k) => (at + 0.5) / this.#size[k]);
    this.#move(Math.max(...this.#size) / centredSide, fraction, [0.5, 0.5]);
  }

  /** Shows the whole of a picture with these rows and columns. */
  fit(size) {
    this.#size = size;
    this.#move(1, [0, 0], [0, 0]);
  }

  /** The first shown point and the number of shown points, for rows and for columns. */
  get spans() {
    return this.#size.map((length, k) => {
      const count = Math.max(Math.round(length / this.#zoom), 1);
      return { first: Math.min(Math.round(this.#corner[k] * length), length - count), count };
    });
  }

  pointAt(position) {
    return this.spans.map(({ first, count }, k) => first + pointAt(position[k], count));
  }

  #fractionAt(position) {
    return position.map((fraction, k) => this.#corner[k] + fraction / this.#zoom);
  }

  /** Sets the zoom, and pans so that `fraction` of the picture lies at `position` on the stage. */
  #move(zoom, fraction, position) {
    this.#zoom = clamp(zoom, 1, Math.max(Math.max(...this.#size) / minSide, 1));
    const reach = 1 / this.#zoom;
    this.#corner = fraction.map((one, k) => clamp(one - position[k] * reach, 0, 1 - reach));
    this.button.hidden = this.#zoom === 1;
    this.#onChange();
  }
}
