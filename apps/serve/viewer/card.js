import { snapshot } from "./api.js";
import { attachBrush } from "./brush.js";
import { html, positionOn } from "./dom.js";
import { describeType, rangeOf } from "./numbers.js";
import { Picture } from "./picture.js";
import { LinePlot, RunningPlot } from "./plots.js";

/**
 * The panel that shows one field, through a view. A view has the elements `parts` and `tools`, and
 * draws on the part called `stage`. Its `index` says which points to fetch, `show` takes them, and
 * `describe` gives the text for a position on the stage.
 */
export class Card {
  isVisible = false;
  #field;
  #view;
  #shownVersion = null;
  #position = null;
  #pointed = html("span", { class: "pointed" });
  #time = html("span", { class: "snapshot-time" });
  #problem = html("p", { class: "problem" });

  constructor(field, { colormaps, command, refreshNow }) {
    this.#field = field;
    const View = [RunningPlot, LinePlot][field.shape.length] ?? Picture;
    const view = (this.#view = new View(field, colormaps, refreshNow));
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
    view.stage.addEventListener("pointermove", (event) =>
      this.#point(positionOn(view.stage, event)),
    );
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
      this.#point(this.#position);
    } catch (error) {
      this.#problem.textContent = error.message;
    }
  }

  #point(position) {
    this.#position = position;
    this.#pointed.textContent = position && this.#shownVersion ? this.#view.describe(position) : "";
  }
}
