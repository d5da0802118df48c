import { byId } from "./dom.js";

/** The banner, which shows the most severe of the current problems. */
export class Alerts {
  #titles = {
    connection: "The server does not answer",
    simulation: "The simulation has failed. Reset it to go on.",
    request: "That did not work",
  };
  #messages = {};

  /** Sets the message for one kind of problem. An empty message clears it. */
  set(kind, message) {
    if (this.#messages[kind] === message) return;
    this.#messages[kind] = message;
    const mostSevere = Object.keys(this.#titles).find((one) => this.#messages[one]);
    const banner = byId("alert");
    banner.hidden = !mostSevere;
    banner.querySelector("strong").textContent = this.#titles[mostSevere] ?? "";
    banner.querySelector("pre").textContent = this.#messages[mostSevere] ?? "";
  }
}
