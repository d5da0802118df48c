// The HTTP API. Paths are relative, so that a proxy can put the server under any prefix.

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function keepToken(token) {
  sessionStorage.setItem("pinion-token", token);
}

/** A fragment is never sent to a server. It is then dropped from the address and the history. */
export function takeTokenFromUrl() {
  const given = location.hash.match(/^#token=(.+)/);
  if (!given) return false;
  keepToken(given[1]);
  history.replaceState(null, "", location.pathname);
  return true;
}

async function request(method, path, body) {
  const token = sessionStorage.getItem("pinion-token");
  const headers = token ? { Authorization: `Bearer ${encodeURI(token)}` } : {};
  const response = await fetch(`api/${path}`, { method, headers, body: JSON.stringify(body) });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  throw new ApiError(response.status, answer.error);
}

export const call = async (method, path, body) => (await request(method, path, body)).json();

export const pathOf = (field) => `fields/${encodeURIComponent(field.name)}`;

/** The time, and the real numbers in C order. An index has numbers and [start, stop, step]s. */
export async function snapshot(field, index) {
  const text = index.map((entry) => [entry].flat().join(":")).join(",");
  const response = await request("GET", `${pathOf(field)}.npy?index=${text}`);
  const bytes = await response.arrayBuffer();
  const start = 10 + new DataView(bytes).getUint16(8, true);
  const isDouble = /<(f8|c16)/.test(new TextDecoder().decode(bytes.slice(10, start)));
  const reals = new (isDouble ? Float64Array : Float32Array)(bytes, start);
  return { time: Number(response.headers.get("Pinion-Time")), reals };
}
