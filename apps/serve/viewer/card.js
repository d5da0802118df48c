import { snapshot } from "./api.js";
import { attachBrush } from "./brush.js";
import { html, placeOn } from "./dom.js";
import { describeType, rangeOf } from "./numbers.js";
import { Picture } from "./picture.js";
import { LinePlot, RunningPlot } from "./plots.js";

/**
 * A field on the page. Its view has a `stage` among its `parts`, and `tools`. The view says which
 * `index` to fetch, is given that to `show`, and can `describe` a place on its stage.
 */
export class Card {
  isVisible = false;
  #field;
  #view;
  #shownVersion = null;
  #place = null;
  #pointed = html("span", { class: "pointed" });
  #time = html("span", { class: "snapshot-time" });
  #problem = html("p", { class: "problem" });

  constructor(field, { colormaps, command, hurry }) {
    this.#field = field;
    const View = [RunningPlot, LinePlot, Picture, Picture][field.shape.length];
    const view = (this.#view = new View(field, colormaps, hurry));
    const heading = [
      html("h3", { title: field.name }, field.name),
      html("span", { class: "badge" }, field.role),
      html("span", { class: "fills" }, describeType(field)),
      this.#time,
    ];
    const widen = html("button", { class: "widen", "aria-pressed": Boolean(view.isWide) }, "wide");
    widen.onclick = () => {
      widen.ariaPressed = widen.ariaPressed !== "true";
      this.element.scrollIntoView({ block: "nearest" });
    };
    view.stage.append(this.#pointed);
    this.element = html(
      "article",
      { class: "card", "data-role": field.role, "data-name": field.name },
      html("div", { class: "row" }, ...heading),
      ...view.parts,
      html("div", { class: "row tools" }, ...view.tools, widen),
      this.#problem,
    );
    view.stage.addEventListener("pointermove", (event) => this.#point(placeOn(view.stage, event)));
    view.stage.addEventListener("pointerleave", () => this.#point(null));
    new ResizeObserver(() => view.draw()).observe(view.stage);
    if (field.role !== "probe" && field.shape.length > 0) attachBrush(field, view, command);
  }

  /** Fetches nothing if neither the simulation's `version` nor the part to show has changed. */
  async refresh(version) {
    const index = this.#view.index();
    const wanted = `${version} ${index}`;
    if (!this.isVisible || wanted === this.#shownVersion) return;
    try {
      const frame = await snapshot(this.#field, index);
      this.#shownVersion = wanted;
      this.#view.show({ ...frame, index });
      this.#time.textContent = `t = ${frame.time.toLocaleString("en")}`;
      const { notFinite } = rangeOf(frame.reals);
      const warning = `NaN or infinite: ${notFinite} of the numbers shown`;
      this.#problem.textContent = notFinite > 0 ? warning : "";
      this.#point(this.#place);
    } catch (error) {
      this.#problem.textContent = error.message;
    }
  }

  #point(place) {
    this.#place = place;
    this.#pointed.textContent = place && this.#shownVersion ? this.#view.describe(place) : "";
  }
}
