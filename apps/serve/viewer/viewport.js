import { byId, html, placeOn } from "./dom.js";
import { clamp, pointAt } from "./numbers.js";

const leastSide = 8;

/** The part of a picture that is shown. A drag pans it, unless the brush is on. */
export class Viewport {
  button = html("button", { title: "Show the whole field" }, "whole");
  #size = [1, 1];
  #zoom = 1;
  // In shares of the whole, as [down, across].
  #corner = [0, 0];
  #onChange;

  constructor(stage, onChange) {
    this.#onChange = onChange;
    this.button.onclick = () => this.#move(1, [0, 0], [0, 0]);
    const zoomBy = (factor, event) => {
      const place = placeOn(stage, event);
      this.#move(this.#zoom * factor, this.#shareAt(place), place);
    };
    const isPainting = () => byId("brush").checked && stage.classList.contains("paintable");
    stage.addEventListener("dblclick", (event) => isPainting() || zoomBy(4, event));
    stage.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      zoomBy(2 ** -clamp(event.deltaY / 50, -0.5, 0.5), event);
    });

    let held = null;
    stage.addEventListener("pointerdown", (event) => {
      held = isPainting() ? null : this.#shareAt(placeOn(stage, event));
    });
    stage.addEventListener("pointermove", (event) => {
      if (event.buttons !== 1) held = null;
      if (held) this.#move(this.#zoom, held, placeOn(stage, event));
    });
  }

  /** Shows the whole of a picture with these rows and columns. */
  fit(size) {
    this.#size = size;
    this.#move(1, [0, 0], [0, 0]);
  }

  /** For rows and for columns, the points that are shown. */
  get spans() {
    return this.#size.map((length, k) => {
      const count = Math.max(Math.round(length / this.#zoom), 1);
      return { first: Math.min(Math.round(this.#corner[k] * length), length - count), count };
    });
  }

  pointAt(place) {
    return this.spans.map(({ first, count }, k) => first + pointAt(place[k], count));
  }

  #shareAt(place) {
    return place.map((share, k) => this.#corner[k] + share / this.#zoom);
  }

  /** Brings a share of the whole to a place on the stage. */
  #move(zoom, share, place) {
    this.#zoom = clamp(zoom, 1, Math.max(Math.max(...this.#size) / leastSide, 1));
    const reach = 1 / this.#zoom;
    this.#corner = share.map((one, k) => clamp(one - place[k] * reach, 0, 1 - reach));
    this.button.hidden = this.#zoom === 1;
    this.#onChange();
  }
}
