import { Card } from "./card.js";
import { drawCircuit } from "./circuit.js";
import { byId } from "./dom.js";
import { ParamControl } from "./param.js";
import { isBusy } from "./transport.js";

// A browser opens at most six connections to a server. The status and a command each need one.
const maxFetchesAtOnce = 4;

/** All that the page shows of one model: its params, its other fields and its circuit. */
export class Board {
  #fields;
  #graph;
  #context;
  #params;
  #paramsRevision = null;
  #cards = new Map();
  #watcher;

  /** `context` has the colour maps, and the functions `send`, `command` and `refreshNow`. */
  constructor(fields, graph, context) {
    this.#fields = fields;
    this.#graph = graph;
    this.#context = context;
    this.#params = fields
      .filter((field) => field.role === "param")
      .map((field) => new ParamControl(field, context.send));
    byId("params").replaceChildren(...this.#params.map((param) => param.element));

    this.#watcher = new IntersectionObserver((entries) => {
      for (const { target, isIntersecting } of entries) {
        this.#cards.get(target.dataset.name).isVisible = isIntersecting;
      }
      context.refreshNow();
    });
    byId("filter").oninput = () => this.#showCards();
    byId("show-fields").onclick = () => this.#showTab("fields");
    byId("show-circuit").onclick = () => this.#showTab("circuit");
    this.#showCards();
  }

  #showTab(chosen) {
    if (chosen === "circuit" && !byId("circuit").hasChildNodes()) {
      byId("circuit").append(...drawCircuit(this.#graph, this.#fields.length));
    }
    for (const tab of ["fields", "circuit"]) {
      byId(tab).hidden = tab !== chosen;
      byId(`show-${tab}`).ariaPressed = tab === chosen;
    }
  }

  /** Shows the cards that match the filter, with pictures before plots. */
  #showCards() {
    const wanted = byId("filter").value.trim().toLowerCase();
    const matches = this.#fields.filter(
      (field) => field.role !== "param" && field.name.toLowerCase().includes(wanted),
    );
    const rank = (field) => Math.min(field.shape.length, 2);
    const shown = matches.slice(0, this.#graph.max_fields).sort((a, b) => rank(b) - rank(a));
    for (const field of shown.filter(({ name }) => !this.#cards.has(name))) {
      this.#cards.set(field.name, new Card(field, this.#context));
      this.#watcher.observe(this.#cards.get(field.name).element);
    }
    byId("fields").replaceChildren(...shown.map(({ name }) => this.#cards.get(name).element));
    byId("omitted").textContent =
      shown.length < matches.length ? `Showing ${shown.length} of ${matches.length} fields.` : "";
  }

  async refresh(status) {
    const { time, revision } = status;
    // While the simulation steps, the status is already out of date.
    const version = isBusy(status) ? performance.now() : `${time} ${revision}`;
    const fetches = [...this.#cards.values()].map((card) => () => card.refresh(version));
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
