import { call } from "./api.js";
import { byId } from "./dom.js";
import { Loop } from "./loop.js";
import { realsIn } from "./numbers.js";

// These are the limits of apps/serve/recorder.hpp.
const maxReals = { field: 1024, total: 4096 };
const renewalPause = 3000;
// A browser may run the timers of a hidden page only once a minute.
const secondsAsked = { visible: 20, hidden: 150 };

export const isRecordable = (field) => realsIn(field) <= maxReals.field;

/** Keeps the server recording the fields that are plotted over time, while the page is open. */
export class Recording {
  /** Changes whenever the set of recorded fields does. */
  version = "";
  #loop = new Loop({ runsWhileHidden: true });
  #wanted;
  #onChange;

  /** `wanted` returns the fields to record, the most important first. */
  constructor(wanted, onChange) {
    this.#wanted = wanted;
    this.#onChange = onChange;
    byId("record").onchange = () => this.renewNow();
  }

  /** Resolves once the server has answered the first request. */
  start() {
    return new Promise((resolve) => {
      this.#loop.start(() => this.#renew().finally(resolve));
    });
  }

  renewNow() {
    this.#loop.refreshNow();
  }

  async #renew() {
    let room = maxReals.total;
    const wanted = byId("record").checked ? this.#wanted().filter(isRecordable) : [];
    const fields = wanted.filter((field) => (room -= realsIn(field)) >= 0).map(({ name }) => name);
    const seconds = secondsAsked[document.hidden ? "hidden" : "visible"];
    let problem = fields.length < wanted.length ? "There are too many numbers to record all." : "";
    try {
      const version = JSON.stringify(await call("POST", "record", { fields, seconds }));
      if (version !== this.version) this.#onChange();
      this.version = version;
    } catch (error) {
      // The banner reports a failed simulation, and a server that is out of reach.
      if (error.status === 400) problem = error.message;
    }
    byId("record-problem").textContent = problem;
    return renewalPause;
  }
}
