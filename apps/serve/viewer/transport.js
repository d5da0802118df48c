// The playback controls (run, pause, step and reset), and the readouts beside them.
import { byId } from "./dom.js";
import { formatCount, formatNumber } from "./numbers.js";

export const isBusy = (status) => Boolean(status?.running || status?.stepping);

function formatBytes(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  return `${formatNumber(bytes / 1024 ** power, 3)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

function stateOf(status) {
  if (status.failure) return "failed";
  if (isBusy(status)) return status.running ? "running" : "stepping";
  return status.ended ? "input ended" : "paused";
}

export function connectTransport(command) {
  const run = byId("run");
  run.onclick = () => command("POST", run.classList.contains("pauses") ? "stop" : "run");
  byId("step").onclick = () => command("POST", "step", { count: Number(byId("count").value) });
  byId("reset").onclick = () => command("POST", "reset");
}

/** Updates the controls and readouts. A null status means that the server is unreachable. */
export function showStatus(status) {
  const isBroken = !status || Boolean(status.failure);
  byId("run").disabled = isBroken;
  byId("step").disabled = isBroken || isBusy(status);
  byId("reset").disabled = !status;
  byId("state").textContent = status ? stateOf(status) : "offline";
  byId("state").className = isBroken ? "broken" : isBusy(status) ? "busy" : "";
  if (!status) return;

  byId("run").textContent = isBusy(status) ? "Pause" : "Run";
  byId("run").classList.toggle("pauses", isBusy(status));
  byId("time").textContent = formatCount(status.time);
  const rate = isBusy(status) ? status.steps_per_second : 0;
  byId("rate").textContent = rate.toLocaleString("en", { maximumSignificantDigits: 3 });
  if (byId("model").textContent !== status.model) document.title = `${status.model} · Pinion`;
  byId("model").textContent = status.model;
  const facts = [status.precision, formatBytes(status.device_bytes), ...status.devices];
  byId("devices").textContent = byId("devices").title = facts.join(" · ");
}
