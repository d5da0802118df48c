// Connects to the server, and keeps the page in step with it.
import { Alerts } from "./alerts.js";
import { ApiError, call, keepToken, takeTokenFromUrl } from "./api.js";
import { Board } from "./board.js";
import { byId } from "./dom.js";
import { Loop } from "./loop.js";
import { describeModel } from "./metadata.js";
import { clamp } from "./numbers.js";
import { connectTransport, isBusy, showStatus } from "./transport.js";

// The pauses are in milliseconds. apps/bench/serve.py uses the same ones.
const statusPause = 500;
const framePause = { min: 60, max: 5000 };
// Pausing in proportion to the time that a frame took keeps the viewer's load on the server small
// at any field size.
const pauseToFrameRatio = 4;
// A survey reads every point of the fields that are shown, so it is repeated less often.
const surveyPause = { min: 500, max: 60_000 };
const pauseToSurveyRatio = 30;
// A simulation that waits for a sensor can hold up the start of a recording for any time.
const maxWaitForRecording = 5000;

class Viewer {
  #alerts = new Alerts();
  #statusLoop = new Loop();
  #frameLoop = new Loop();
  #surveyLoop = new Loop();
  #board = null;
  #status = null;
  #frameTimes = [0, 0];
  #surveyTimes = [0, 0];
  /** Whether the simulation steps, perhaps for a program that holds it and bypasses the server. */
  #isMoving = false;
  #wasDisconnected = false;

  start() {
    connectTransport(this.#command);
    this.#statusLoop.start(() => this.#fetchStatus());
    this.#frameLoop.start(() => this.#fetchFrame());
    this.#surveyLoop.start(() => this.#survey());
  }

  #show(status) {
    // Frames follow their own timer only while the simulation steps.
    if (!isBusy(status) || !isBusy(this.#status)) this.#frameLoop.refreshNow();
    // Writing even the same text makes the browser lay the page out again.
    if (!status || JSON.stringify(status) !== JSON.stringify(this.#status)) showStatus(status);
    this.#isMoving = isBusy(status) || (this.#status ?? status)?.time !== status?.time;
    this.#status = status;
    this.#alerts.set("simulation", status?.failure);
  }

  #send = async (method, path, body) => {
    await call(method, path, body);
    this.#statusLoop.refreshNow();
    this.#frameLoop.refreshNow();
  };

  /** Works like `send`, but shows an error from the server in the banner. */
  #command = async (method, path, body) => {
    this.#alerts.set("request", "");
    // A long step is answered only at its end, but should be seen to start.
    setTimeout(() => this.#statusLoop.refreshNow(), framePause.min);
    await this.#send(method, path, body).catch((error) => {
      if (error instanceof ApiError) this.#alerts.set("request", error.message);
    });
  };

  async #makeBoard() {
    const paths = ["fields", "graph", "colormaps", "metadata"];
    const [fields, graph, maps, metadata] = await Promise.all(
      paths.map((path) => call("GET", path)),
    );
    const board = new Board(describeModel(fields, metadata), graph, {
      colormaps: new Map(maps.map(({ name, rgb }) => [name, rgb])),
      send: this.#send,
      command: this.#command,
      refreshNow: () => this.#frameLoop.refreshNow(),
    });
    // Run and Step stay disabled meanwhile, so that their first steps are recorded.
    const timeout = new Promise((resolve) => setTimeout(resolve, maxWaitForRecording));
    await Promise.race([board.recording.start(), timeout]);
    return board;
  }

  async #fetchStatus() {
    try {
      const status = await call("GET", "status");
      // After a lost connection this may be another server, with another model.
      if (this.#wasDisconnected) location.reload();
      this.#board ??= await this.#makeBoard();
      this.#show(status);
      return statusPause;
    } catch (error) {
      const needsToken = error.status === 401;
      this.#wasDisconnected = true;
      this.#show(null);
      byId("login").hidden = !needsToken;
      this.#alerts.set("connection", needsToken ? "" : error.message);
      return needsToken ? 60_000 : 1000;
    }
  }

  async #fetchFrame() {
    if (!this.#status || this.#status.failure) return framePause.max;
    const start = performance.now();
    // The status loop reports what has gone wrong.
    await this.#board.refresh(this.#status).catch(() => {});
    if (!this.#isMoving) this.#surveyLoop.refreshNow();
    if (!isBusy(this.#status)) return framePause.max;
    // One slow frame, as when a probe's kernel is built, does not set the pace.
    this.#frameTimes = [this.#frameTimes[1], performance.now() - start];
    const pause = pauseToFrameRatio * Math.min(...this.#frameTimes);
    return clamp(pause, framePause.min, framePause.max);
  }

  async #survey() {
    if (!this.#status || this.#status.failure) return surveyPause.min;
    const start = performance.now();
    await this.#board.survey();
    this.#surveyTimes = [this.#surveyTimes[1], performance.now() - start];
    const pause = pauseToSurveyRatio * Math.min(...this.#surveyTimes);
    return clamp(pause, surveyPause.min, surveyPause.max);
  }
}

takeTokenFromUrl();
addEventListener("hashchange", () => takeTokenFromUrl() && location.reload());
byId("login").onsubmit = (event) => {
  event.preventDefault();
  keepToken(byId("token").value.trim());
  location.reload();
};
new Viewer().start();
