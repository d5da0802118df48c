import { byId } from "./dom.js";

/** The banner, which shows the gravest problem that there is. */
export class Alerts {
  #titles = {
    connection: "The server does not answer",
    simulation: "The simulation has failed. Reset it to go on.",
    request: "That did not work",
  };
  #messages = {};

  /** An empty message ends a problem. */
  set(kind, message) {
    if (this.#messages[kind] === message) return;
    this.#messages[kind] = message;
    const gravest = Object.keys(this.#titles).find((one) => this.#messages[one]);
    const banner = byId("alert");
    banner.hidden = !gravest;
    banner.querySelector("strong").textContent = this.#titles[gravest] ?? "";
    banner.querySelector("pre").textContent = this.#messages[gravest] ?? "";
  }
}
