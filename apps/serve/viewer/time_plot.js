import { call, pathOf } from "./api.js";
import { titleOf } from "./axis.js";
import { html } from "./dom.js";
import { formatCount, formatNumber, formatPoint, interpolate, withUnits } from "./numbers.js";
import { Plot } from "./plots.js";
import { isRecordable } from "./recording.js";
import { csvOf } from "./saving.js";
import { describeRange } from "./survey.js";

const maxListedGaps = 3;

const fetchHistory = (field, first, count) =>
  call("GET", `${pathOf(field)}/history?reals=${first}:${first + count}`);

const describeSteps = (first, last) =>
  first === last ? formatCount(first) : `${formatCount(first)}–${formatCount(last)}`;

const nameSteps = (first, last) => `step${first === last ? "" : "s"} ${describeSteps(first, last)}`;

/**
 * Returns the function `clockAt` from steps to the clock, or the `reason` why the clock cannot be
 * the axis of a history. `series` has the clock of each member that is plotted.
 */
function clockOver(history, { first, last, series }) {
  if (!(first[0] <= history.first[0] && last.at(-1) >= history.last.at(-1))) {
    return { reason: "the clock was not recorded throughout" };
  }
  const steps = first.flatMap((step, k) => [step, last[k]]);
  const [times, ...others] = series.map(({ low, high }) =>
    low.flatMap((_, k) => [low[k] ?? NaN, high[k] ?? NaN]),
  );
  const clockAt = (step) => interpolate(steps, times, step);
  const [from, to] = [history.first[0], history.last.at(-1)];
  const neverFalls = times.every((time, k) => time >= (times[k - 1] ?? -Infinity));
  if (!neverFalls || (from < to && clockAt(from) === clockAt(to))) {
    return { reason: "the clock does not keep rising" };
  }
  const isShared = others.every((other) => other.every((time, k) => time === times[k]));
  return isShared ? { clockAt } : { reason: "the members' clocks differ" };
}

/** Plots a small field against time, from the server's record of every step. */
export class TimePlot extends Plot {
  #latest = html("p", { class: "latest" }, "–");
  #context;
  #history = null;
  #lines = [];
  #clockAt = null;
  #whyNoClock = "";
  #gaps = [];

  /** `context.pinned` returns the index of the leading axes. The others give further lines. */
  constructor(field, context) {
    super(field, context.pinned().length, context);
    this.#context = context;
    this.#latest.hidden = field.shape.length > context.pinned().length;
    this.parts = [this.#latest, ...this.parts];
    this.saves = [["history (CSV)", "history.csv", () => this.#csv()]];
  }

  index() {
    const pinned = this.#context.pinned();
    return this.field.shape.map((length, axis) => pinned[axis] ?? [0, length, 1]);
  }

  /** Fetches the history of the clock, for each member that has one of the `chosen` lines. */
  #fetchClocks([member], chosen) {
    const { clock, picker } = this.#context;
    if (!clock.hasMembers) return fetchHistory(clock, 0, 1);
    if (!this.field.hasMembers) return fetchHistory(clock, picker.member, 1);
    if (Number.isInteger(member)) return fetchHistory(clock, member, 1);
    const each = this.lineCount / this.field.shape[0];
    const [first, last] = [chosen[0], chosen.at(-1)].map(({ place }) => Math.floor(place / each));
    return fetchHistory(clock, first, last - first + 1);
  }

  /** Returns false if the record has yet to reach the frame's time. */
  async show({ time, reals, index }) {
    const { field } = this;
    const { clock } = this.#context;
    const chosen = this.chosenLines();
    const offset = Number.isInteger(index[0]) ? index[0] * this.lineCount : 0;
    const history = await fetchHistory(field, offset + chosen[0].place, chosen.length);
    const { first, last, series, recording } = history;
    // The clock is fetched second, so that its record reaches at least as far.
    const { clockAt, reason } =
      clock && first.length > 0 ? clockOver(history, await this.#fetchClocks(index, chosen)) : {};
    [this.#clockAt, this.#whyNoClock] = [clockAt, reason];
    this.#history = history;
    this.#lines = chosen.map(({ name }, k) => {
      const { low = [], high = [], not_finite: notFinite = [] } = series[k] ?? {};
      const numbers = (values) => values.map((value) => value ?? NaN);
      return { name, low: numbers(low), high: numbers(high), notFinite };
    });

    const reached = last.at(-1) ?? -1;
    const gapAfter = !recording && time > reached;
    this.#gaps = [...first, ...(gapAfter ? [time + 1] : [])]
      .map((step, k) => [(last[k - 1] ?? -1) + 1, step - 1])
      .filter(([from, to]) => from <= to);
    const xOf = this.#clockAt ?? ((step) => step);
    this.chart.set({
      starts: first.map(xOf),
      ends: last.map(xOf),
      followsGap: first.map((step, k) => step > last[k - 1] + 1),
      gapBefore: first[0] !== 0,
      gapAfter: gapAfter && first.length > 0,
      lines: this.#lines,
      xTitle: this.#clockAt ? titleOf(clock) : "step",
      yTitle: titleOf(field),
      isWhole: !this.#clockAt,
    });
    const value = formatPoint(field, reals, reals.length > 1 ? 4 : 7);
    this.#latest.textContent = withUnits(value, field.units);
    return !recording || reached >= time;
  }

  draw() {
    this.chart.draw();
  }

  get problem() {
    const { first, last } = this.#history;
    const counts = first.map((_, k) => this.#lines.reduce((n, line) => n + line.notFinite[k], 0));
    const [total, k] = [counts.reduce((a, b) => a + b, 0), counts.findIndex(Boolean)];
    if (total === 0) return super.problem;
    const where = `in the record, the first in ${nameSteps(first[k], last[k])}`;
    return `NaN or infinite: ${formatCount(total)} ${where}. ${super.problem}`;
  }

  notes() {
    const { first, last, recording } = this.#history;
    const width = Math.max(...first.map((step, k) => last[k] - step + 1));
    const gaps = this.#gaps.slice(-maxListedGaps).map((gap) => describeSteps(...gap));
    if (gaps.length < this.#gaps.length) gaps.unshift("…");
    const reason = isRecordable(this.field)
      ? "It is not being recorded."
      : "It is too large to record.";
    return [
      first.length > 0 && `${describeRange(this.chart.extremes, this.field.units)}.`,
      width > 1 &&
        `The band spans the least and greatest value of every ${formatCount(width)} steps.`,
      gaps.length > 0 && `Not recorded (hatched): steps ${gaps.join(", ")}.`,
      !recording && reason,
      this.#whyNoClock && `The axis counts steps, since ${this.#whyNoClock}.`,
      ...this.chart.notes,
    ];
  }

  describe([, across]) {
    const { first, last } = this.#history;
    if (first.length === 0) return "";
    const k = this.chart.sampleAt(across);
    const span = (low, high, digits) =>
      [...new Set([low, high])].map((end) => formatNumber(end, digits)).join(" to ");
    const values = this.#lines.map(({ name, low, high, notFinite }) => {
      const finite = Number.isNaN(low[k])
        ? []
        : [withUnits(span(low[k], high[k], 5), this.field.units)];
      return `${name}: ${[...finite, ...(notFinite[k] > 0 ? ["not finite"] : [])].join(", ")}`;
    });
    let when = nameSteps(first[k], last[k]);
    if (this.#clockAt) {
      const { name, units } = this.#context.clock;
      const times = span(this.#clockAt(first[k]), this.#clockAt(last[k]), 6);
      when += `, ${name} = ${withUnits(times, units)}`;
    }
    return [when, ...values].join("\n");
  }

  #csv() {
    const { first, last } = this.#history;
    const { clock } = this.#context;
    const columns = [
      ["first step", first],
      ["last step", last],
    ];
    if (this.#clockAt) {
      columns.push([`first ${titleOf(clock)}`, first.map(this.#clockAt)]);
      columns.push([`last ${titleOf(clock)}`, last.map(this.#clockAt)]);
    }
    for (const { name, low, high, notFinite } of this.#lines) {
      const title = titleOf({ name, units: this.field.units });
      columns.push([`least ${title}`, low], [`greatest ${title}`, high]);
      columns.push([`not finite ${name}`, notFinite]);
    }
    return csvOf(columns);
  }
}
