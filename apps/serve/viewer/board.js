import { snapshot } from "./api.js";
import { Card } from "./card.js";
import { drawCircuit } from "./circuit.js";
import { byId, setText } from "./dom.js";
import { MemberPicker } from "./members.js";
import { formatClock } from "./numbers.js";
import { ParamControl } from "./param.js";
import { Recording } from "./recording.js";
import { isBusy } from "./transport.js";

// A browser opens at most six connections to a server. The status and a command each need one.
const maxFetchesAtOnce = 4;
// Each recorded probe has a kernel to build and run, so later plots wait until they are seen.
const maxRecordedUnseen = 12;

/** All that the page shows of one model: its params, its other fields and its circuit. */
export class Board {
  #fields;
  #graph;
  #context;
  #params;
  #paramsRevision = null;
  #clockVersion = null;
  #cards = new Map();
  #seen = new Set();
  #watcher;

  /** `context` has the colour maps, and the functions `send`, `command` and `refreshNow`. */
  constructor({ fields, clock, members }, graph, context) {
    this.#fields = fields;
    this.#graph = graph;
    const picker = new MemberPicker(members, context.refreshNow);
    this.recording = new Recording(() => this.#recordedFields(), context.refreshNow);
    this.#context = { ...context, clock, picker, recording: this.recording };
    if (clock) {
      byId("time-label").textContent = "Step";
      byId("clock-label").textContent = clock.longName || clock.name;
      byId("clock").parentElement.hidden = false;
    }
    // A param that differs between members cannot be set, and the picker shows its values.
    this.#params = fields
      .filter((field) => field.role === "param" && !field.hasMembers)
      .map((field) => new ParamControl(field, context.send));
    byId("params").replaceChildren(...this.#params.map((param) => param.element));

    this.#watcher = new IntersectionObserver((entries) => {
      for (const { target, isIntersecting } of entries) {
        const card = this.#cards.get(target.dataset.name);
        card.isVisible = isIntersecting;
        if (isIntersecting) this.#seen.add(card);
      }
      this.recording.renewNow();
      context.refreshNow();
    });
    byId("filter").oninput = () => this.#showCards();
    byId("show-fields").onclick = () => this.#showTab("fields");
    byId("show-circuit").onclick = () => this.#showTab("circuit");
    this.#showCards();
  }

  #showTab(chosen) {
    for (const tab of ["fields", "circuit"]) {
      byId(tab).hidden = tab !== chosen;
      byId(`show-${tab}`).ariaPressed = tab === chosen;
    }
    const circuit = byId("circuit");
    if (chosen === "circuit" && !circuit.hasChildNodes()) {
      circuit.append(
        ...drawCircuit(this.#graph, this.#fields.length, circuit.getBoundingClientRect()),
      );
    }
  }

  #recordedFields() {
    const fields = [...this.#cards.values()]
      .filter((card) => card.needsRecording)
      .filter((card, k) => k < maxRecordedUnseen || this.#seen.has(card))
      .map((card) => card.field);
    const { clock } = this.#context;
    return clock && fields.length > 0 ? [...new Set([clock, ...fields])] : fields;
  }

  /** Shows the cards that match the filter, pictures first. Only a search shows axes or clocks. */
  #showCards() {
    const wanted = byId("filter").value.trim().toLowerCase();
    const isWanted = (field) =>
      wanted ? field.name.toLowerCase().includes(wanted) : !field.isCoordinate;
    const matches = this.#fields.filter((field) => field.role !== "param" && isWanted(field));
    const rank = (field) => Math.min(field.shape.length - Number(field.hasMembers), 2);
    const shown = matches.slice(0, this.#graph.max_fields).sort((a, b) => rank(b) - rank(a));
    for (const field of shown.filter(({ name }) => !this.#cards.has(name))) {
      this.#cards.set(field.name, new Card(field, this.#context));
      this.#watcher.observe(this.#cards.get(field.name).element);
    }
    byId("fields").replaceChildren(...shown.map(({ name }) => this.#cards.get(name).element));
    byId("omitted").textContent =
      shown.length < matches.length ? `Showing ${shown.length} of ${matches.length} fields.` : "";
    this.recording.renewNow();
  }

  async #refreshClock(version) {
    const { clock, picker } = this.#context;
    const wanted = `${version} ${picker.member}`;
    if (!clock || wanted === this.#clockVersion) return;
    const { reals } = await snapshot(clock, picker.indexIn(clock));
    setText(byId("clock"), formatClock(clock, reals));
    byId("clock").title = clock.units;
    this.#clockVersion = wanted;
  }

  /** Has the server look at the points that the cards leave out, for one card at a time. */
  async survey() {
    for (const card of this.#cards.values()) await card.survey();
  }

  async refresh(status) {
    const { time, revision } = status;
    // While the simulation steps, the status is already out of date.
    const version = isBusy(status) ? performance.now() : `${time} ${revision}`;
    const fetches = [...this.#cards.values()].map((card) => () => card.refresh(version));
    fetches.unshift(() => this.#refreshClock(version));
    if (revision !== this.#paramsRevision) {
      fetches.push(...this.#params.map((param) => () => param.refresh()));
    }
    const fetchTheRest = async () => {
      while (fetches.length > 0) await fetches.shift()();
    };
    await Promise.all(Array.from({ length: maxFetchesAtOnce }, fetchTheRest));
    this.#paramsRevision = revision;
  }
}
