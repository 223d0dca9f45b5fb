// The services in this process, and the console's JSON.
import { serve } from "../../services/runtime/serve.js";
import { SILENT } from "../../services/storage/logger.js";

export async function serveHere(where, services = ["projector", "auditor", "gateway"], settings = {}) {
  const stopping = new AbortController();
  let stopped;
  const port = await new Promise((onStarted, reject) => {
    const serving = { services, logger: SILENT, signal: stopping.signal, onStarted };
    stopped = serve({ ...serving, settings: { ...where, port: 0, ...settings } }).catch(reject);
  });
  const url = `http://127.0.0.1:${port}`;
  const bearer = (token) => (token ? { authorization: `Bearer ${token}` } : {});
  const ledgerId = async (token = undefined) =>
    (await fetch(`${url}/console/api/persons`, { headers: bearer(token) })).headers.get("handoff-ledger");
  return {
    url,
    ledgerId,
    /** As the console's own page would, but for `changed` headers. One that is undefined is left out. */
    async post(topic, body, token = undefined, changed = {}) {
      const own = { "content-type": "application/json", "handoff-ledger": await ledgerId(token) };
      const headers = Object.entries({ ...own, ...bearer(token), ...changed }).filter(([, value]) => value);
      const request = { method: "POST", headers, body: JSON.stringify(body) };
      const response = await fetch(`${url}/console/api/${topic}`, request);
      return { http: response.status, ...(response.status !== 204 && (await response.json())) };
    },
    port,
    stop() {
      stopping.abort();
      return stopped;
    },
    async ask(topic, query = {}, token = undefined) {
      const headers = bearer(token);
      const response = await fetch(`${url}/console/api/${topic}?${new URLSearchParams(query)}`, { headers });
      return { http: response.status, ...(await response.json()) };
    },
  };
}
