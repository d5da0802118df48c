// The HTTP API. Paths are relative, so that a proxy can put the server under any prefix.

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** A browser may deny storage to a frame in another site's page. The token then lasts until a reload. */
function tokenStorage() {
  try {
    return sessionStorage;
  } catch {
    const items = new Map();
    return { getItem: (key) => items.get(key), setItem: (key, value) => items.set(key, value) };
  }
}

const storage = tokenStorage();

export function keepToken(token) {
  storage.setItem("pinion-token", token);
}

/**
 * Stores the token from the URL's fragment, which browsers never send to a server, and removes it
 * from the address bar and the history. Returns whether there was one.
 */
export function takeTokenFromUrl() {
  const given = location.hash.match(/^#token=(.+)/);
  if (!given) return false;
  keepToken(given[1]);
  history.replaceState(null, "", location.pathname);
  return true;
}

async function request(method, path, body) {
  const token = storage.getItem("pinion-token");
  const headers = token ? { Authorization: `Bearer ${encodeURI(token)}` } : {};
  const response = await fetch(`api/${path}`, { method, headers, body: JSON.stringify(body) });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  throw new ApiError(response.status, answer.error);
}

export const call = async (method, path, body) => (await request(method, path, body)).json();

export const pathOf = (field) => `fields/${encodeURIComponent(field.name)}`;

/** Each entry of an index is a number or [start, stop, step]. */
export const indexText = (index) => index.map((entry) => [entry].flat().join(":")).join(",");

const requestNpy = (field, index) =>
  request("GET", `${pathOf(field)}.npy?index=${indexText(index)}`);
const timeOf = (response) => Number(response.headers.get("Pinion-Time"));

/** Fetches the time, and a part of a field as an .npy file. */
export async function fetchNpy(field, index) {
  const response = await requestNpy(field, index);
  return { time: timeOf(response), blob: await response.blob() };
}

/** Fetches the time, and the real numbers of a part of a field in C order. */
export async function snapshot(field, index) {
  const response = await requestNpy(field, index);
  const bytes = await response.arrayBuffer();
  const start = 10 + new DataView(bytes).getUint16(8, true);
  const isDouble = /<(f8|c16)/.test(new TextDecoder().decode(bytes.slice(10, start)));
  const reals = new (isDouble ? Float64Array : Float32Array)(bytes, start);
  return { time: timeOf(response), reals };
}
