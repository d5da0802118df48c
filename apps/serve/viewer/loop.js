/**
 * Repeats some work, by default only while the page is visible. The work returns the milliseconds
 * to pause for.
 */
export class Loop {
  #isWanted = false;
  #endPause = () => {};
  #runsWhileHidden;

  constructor({ runsWhileHidden = false } = {}) {
    this.#runsWhileHidden = runsWhileHidden;
  }

  async start(work) {
    for (;;) {
      this.#isWanted = false;
      const pause = document.hidden && !this.#runsWhileHidden ? 250 : await work();
      if (this.#isWanted) continue;
      await new Promise((resolve) => setTimeout((this.#endPause = resolve), pause));
    }
  }

  /** Runs the work again without waiting for the pause to end. */
  refreshNow() {
    this.#isWanted = true;
    this.#endPause();
  }
}
