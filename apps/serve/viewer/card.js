import { fetchNpy, snapshot } from "./api.js";
import { attachBrush } from "./brush.js";
import { html, menu, positionOn, setText, toggle } from "./dom.js";
import { describeType, formatClock, formatCount } from "./numbers.js";
import { Picture } from "./picture.js";
import { LinePlot } from "./plots.js";
import { isRecordable } from "./recording.js";
import { download, pictureOf, tableOf } from "./saving.js";
import { inFull, Survey } from "./survey.js";
import { TimePlot } from "./time_plot.js";

/** Returns the ways to view a field, the default first. Some show only the chosen member. */
function modesOf(field) {
  const byRank = (rank) => [TimePlot, LinePlot][rank] ?? Picture;
  const rank = field.shape.length - Number(field.hasMembers);
  const own = ["over time", `along ${field.axes.at(-1)?.name}`][rank] ?? "one member";
  const modes = [{ label: own, View: byRank(rank), isPinned: true }];
  if (rank === 1 && isRecordable(field))
    modes.push({ label: "over time", View: TimePlot, isPinned: true });
  if (!field.hasMembers) return modes;
  const all = { label: "all members", View: byRank(rank + 1) };
  if (rank > 0) return [...modes, all];
  return isRecordable(field) ? [...modes, { label: "all over time", View: TimePlot }, all] : [all];
}

/** Returns the member of an ensemble that an index picks, or null if it picks no single one. */
const memberIn = (field, [first]) => (field.hasMembers && Number.isInteger(first) ? first : null);

/**
 * The panel that shows one field, through a view. A view has the elements `parts` and `tools`, and
 * draws on the part called `stage`. Its `index` says which points to fetch, and its `settings` what
 * else calls for a new frame. `show` takes the frame, and `draw` draws it. `notes` and `problem`
 * give the text below it, and `describe` the text for a position on the stage.
 */
export class Card {
  isVisible = false;
  /** Whether the field has been plotted over time. */
  needsRecording = false;
  #context;
  #view;
  #survey;
  #frame = null;
  #shown = null;
  #flagged = null;
  #errors = { frame: "", survey: "", saving: "" };
  #showPointed = () => {};
  #time = html("span", { class: "snapshot-time" });
  #flag = html("span", { class: "badge not-finite", hidden: "" }, "not finite");
  #body = html("div", { class: "body" });
  #viewTools = html("span", { class: "view-tools" });
  #notes = html("p", { class: "notes" });
  #problem = html("p", { class: "problem" });
  #reveal = html("button", { class: "reveal", hidden: "" }, "show the first");
  #saveMenu = html("select", { class: "save", "aria-label": "Save" });
  #widen = toggle("wide", "Use the full width", () =>
    this.element.scrollIntoView({ block: "nearest" }),
  );

  constructor(field, context) {
    this.field = field;
    this.#context = context;
    const heading = [
      html("h3", { title: field.name }, field.name),
      html("span", { class: "badge" }, field.role),
      this.#flag,
      html("span", { class: "fills" }, describeType(field)),
      this.#time,
    ];
    const modes = modesOf(field);
    const labels = modes.map(({ label }) => label);
    const modeMenu = menu("View", labels, () => {
      this.#mount(modes[modeMenu.selectedIndex]);
      context.recording.renewNow();
      context.refreshNow();
    });
    this.#reveal.onclick = () => {
      if (field.hasMembers) context.picker.pick(this.#flagged[0]);
      this.#view.reveal?.(this.#flagged);
    };
    this.element = html(
      "article",
      { class: "card", "data-role": field.role, "data-name": field.name, "aria-label": field.name },
      html("div", { class: "row" }, ...heading),
      html("p", { class: "long-name" }, field.longName),
      this.#body,
      this.#notes,
      this.#problem,
      html(
        "div",
        { class: "row tools" },
        this.#reveal,
        modeMenu,
        this.#viewTools,
        this.#saveMenu,
        this.#widen,
      ),
    );
    this.#mount(modes[0]);
    this.#widen.ariaPressed = Boolean(this.#view.isWide);
  }

  #mount({ View, isPinned }) {
    const { field } = this;
    const pinned = () => (isPinned ? this.#context.picker.indexIn(field) : []);
    const view = new View(field, { ...this.#context, pinned, redraw: () => this.#draw() });
    [this.#view, this.#survey, this.#frame, this.#shown] = [view, new Survey(field), null, null];
    this.needsRecording ||= view instanceof TimePlot;
    this.#body.replaceChildren(...view.parts);
    this.#viewTools.replaceChildren(...view.tools);
    for (const part of [view, ...(view.subviews ?? [])]) this.#watch(part);
    if (field.role !== "probe" && view.pointAt) attachBrush(field, view, this.#context.command);
    this.#offerSaves(view);
  }

  /** Redraws when a stage changes its size, and describes what is under the pointer. */
  #watch(view) {
    const { stage } = view;
    const label = stage.appendChild(html("span", { class: "pointed" }));
    const point = (position) => {
      this.#showPointed = () =>
        setText(label, position && this.#frame ? view.describe(position) : "");
      this.#showPointed();
    };
    stage.addEventListener("pointermove", (event) => point(positionOn(stage, event)));
    stage.addEventListener("pointerleave", () => point(null));
    // Drawing can change the stage's size again, which an observer must not do itself.
    new ResizeObserver(() => requestAnimationFrame(() => this.#draw())).observe(stage);
  }

  #offerSaves(view) {
    const { field } = this;
    const shownPart = () => inFull(this.#frame.index);
    const saves = [
      ["picture (PNG)", "picture.png", () => pictureOf(this.element)],
      ["shown part (.npy)", "part.npy", () => fetchNpy(field, shownPart())],
      ["shown part (CSV)", "part.csv", () => tableOf(field, shownPart())],
      ["whole field (.npy)", "field.npy", () => fetchNpy(field, [])],
      ...(view.saves ?? []),
    ];
    const options = saves.map(([label]) => html("option", {}, label));
    this.#saveMenu.replaceChildren(html("option", { hidden: "" }, "save"), ...options);
    this.#saveMenu.onchange = () => {
      const [, ending, make] = saves[this.#saveMenu.selectedIndex - 1];
      this.#saveMenu.selectedIndex = 0;
      if (!this.#frame) return;
      const member = memberIn(field, this.#frame.index);
      this.#attempt("saving", async () => {
        const made = await make();
        const { time, blob } = made instanceof Blob ? { time: this.#frame.time, blob: made } : made;
        const hasOneMember = member !== null && ending !== "field.npy";
        download(`${field.name}-${hasOneMember ? `member${member}-` : ""}${time}-${ending}`, blob);
      });
    };
  }

  /** Runs some work, and shows its error until work of that kind succeeds. */
  async #attempt(kind, work) {
    const message = await work().then(
      () => "",
      (error) => error.message,
    );
    if (message === this.#errors[kind]) return;
    this.#errors[kind] = message;
    this.#draw();
  }

  /** Fetches nothing if neither the simulation's `version` nor the part to show has changed. */
  async refresh(version) {
    const view = this.#view;
    const index = view.index();
    const recorded = view instanceof TimePlot && this.#context.recording.version;
    const wanted = JSON.stringify([version, index, view.settings, recorded]);
    if (!this.isVisible || wanted === this.#shown) return;
    await this.#attempt("frame", async () => {
      const frame = { ...(await snapshot(this.field, index)), index, version };
      if (!(view instanceof TimePlot)) frame.clockText = await this.#describeClock(frame);
      const isFinal = (await view.show(frame)) !== false;
      if (view !== this.#view) return;
      [this.#frame, this.#shown] = [frame, isFinal ? wanted : null];
      this.#survey.setFrame(frame);
      this.#draw();
    });
  }

  /** Returns the clock at a frame's step, or no text if a second read cannot get that step. */
  async #describeClock({ time, index, version }) {
    const { clock } = this.#context;
    const member = memberIn(this.field, index);
    if (!clock || typeof version === "number" || (clock.hasMembers && member === null)) return "";
    const read = await snapshot(clock, clock.hasMembers ? [member] : []);
    return read.time === time ? `At ${clock.name} = ${formatClock(clock, read.reals)}.` : "";
  }

  /** Has the server look at the points that the frame leaves out. */
  async survey() {
    if (!this.isVisible) return;
    await this.#attempt("survey", async () => {
      if (await this.#survey.refresh(this.#view.surveyedReals)) this.#draw();
    });
  }

  #draw() {
    const problems = [...new Set(Object.values(this.#errors))];
    if (this.#frame) {
      const { field } = this;
      const [view, { time, index, clockText }] = [this.#view, this.#frame];
      const { text, first } = this.#survey.finding();
      this.#flagged = first;
      this.#flag.hidden = !first;
      view.draw(this.#survey.extremes(view.surveyedReals), first);
      const member = memberIn(field, index) !== null && field.axes[0].describe(index[0]);
      const notes = [member && `This is ${member}.`, clockText, ...view.notes(), !first && text];
      // During a run the notes keep their greatest height, so that the controls below stay still.
      const isRunning = typeof this.#frame.version === "number";
      this.#notes.style.minHeight = isRunning ? `${this.#notes.offsetHeight}px` : "";
      setText(this.#notes, notes.filter(Boolean).join(" "));
      setText(this.#time, `${this.#context.clock ? "step" : "t ="} ${formatCount(time)}`);
      problems.unshift(first && text, view.problem);
      this.#reveal.hidden = !first || !(view.reveal || member);
      this.#showPointed();
    }
    setText(this.#problem, problems.filter(Boolean).join(" ").trim());
  }
}
