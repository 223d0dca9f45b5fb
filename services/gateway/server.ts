// The HTTP server: who may call, how much, and how a route's description becomes a handler.
import type { AddressInfo } from "node:net";
import rateLimit from "@fastify/rate-limit";
import Fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from "fastify";
import { z } from "zod";
import { DirectConnection } from "../client/direct/connection.js";
import { Exchange } from "../client/exchange.js";
import { ANY_ACTOR, JSON_LINES, MAX_BODY_BYTES, requireRole, requireRun } from "../client/http/access.js";
import { Writer } from "../client/writer.js";
import type { LedgerIndex } from "../indexer/ledger-index.js";
import { pause } from "../io/waiting.js";
import { LedgerError } from "../ledger/errors.js";
import type { JsonObject } from "../ledger/format/canonical.js";
import type { Backend } from "../storage/backend.js";
import type { Logger } from "../storage/logger.js";
import type { TraceOutcome } from "../traces/assembler.js";
import { TraceIntake } from "../traces/intake.js";
import { DEFAULT_WAITS, type Waits } from "../traces/waiting.js";
import { Lines, parseJson, requireFits } from "./bodies.js";
import { guardConsole } from "./console/guard.js";
import { addConsolePages, isNavigation, sendMissingPage } from "./console/pages.js";
import { consoleRoutes } from "./console/routes.js";
import { ConsoleSources } from "./console/sources.js";
import { failureOf } from "./failures.js";
import { InboxCursors } from "./inbox-cursors.js";
import { requireLocal } from "./loopback.js";
import { openApiDocument } from "./openapi.js";
import { PersonsInForce } from "./persons.js";
import {
  checked,
  type Encoded,
  type Protocol,
  paramsOf,
  type Route,
  type RouteContext,
  withNumbers,
} from "./route.js";
import { auditRoutes } from "./routes/audit.js";
import { draftRoutes } from "./routes/drafts.js";
import { eventRoutes } from "./routes/events.js";
import { handoffRoutes } from "./routes/handoffs.js";
import { modelStepRoutes } from "./routes/model-steps.js";
import { previewRoutes } from "./routes/preview.js";
import { queryRoutes } from "./routes/query.js";
import { receivingRoutes } from "./routes/receiving.js";
import { subscriptionRoutes } from "./routes/subscriptions.js";
import { supervisionRoutes } from "./routes/supervision.js";
import { toolStepRoutes } from "./routes/tool-steps.js";
import { traceRoutes } from "./routes/traces.js";
import { trailRoutes } from "./routes/trail.js";
import { MAX_LARGE_BODY_BYTES, withShaping } from "./shaping.js";
import { Steps } from "./steps/steps.js";
import { EventStream } from "./streams.js";
import type { Caller, Tokens } from "./tokens.js";

export const ROUTES = [
  ...eventRoutes,
  ...previewRoutes,
  ...handoffRoutes,
  ...receivingRoutes,
  ...supervisionRoutes,
  ...subscriptionRoutes,
  ...auditRoutes,
  ...queryRoutes,
  ...draftRoutes,
  ...trailRoutes,
  ...traceRoutes,
  ...modelStepRoutes,
  ...toolStepRoutes,
].map(withShaping);
const LOCAL_CALLER: Caller = { key: "local", actors: [ANY_ACTOR], roles: ["admin"] };
const MOST_OPEN_REQUESTS = 2000;
/** Two names of the greatest length, percent-encoded. */
const MAX_HEADER_BYTES = 48 * 1024;
/** Shorter than the library's wait for an answer, so that a caller hears why a send failed. */
const SEND_TIMEOUT_MS = 6000;
const GRACE_MS = 2000;

export interface GatewayOptions {
  tokens: Tokens | undefined;
  /** Requests a second, for each token. */
  rateLimit: number;
  logger: Logger;
  /** Pages that need neither a token nor the ledger, by path. */
  pages: Record<string, () => Promise<{ status: number; type: string; text: string }>>;
  traceWaits?: Partial<Waits>;
  onTrace?(outcome: TraceOutcome): void;
}

const mediaTypeOf = ({ headers }: FastifyRequest): string | undefined =>
  headers["content-type"]?.split(";")[0]?.trim().toLowerCase();

const sendEncoded = (reply: FastifyReply, { type, bytes }: Encoded): FastifyReply =>
  reply.type(type).send(bytes);

export class Gateway {
  private readonly app: FastifyInstance;
  /** By caller, the requests that are being answered. */
  private readonly open = new Map<string, Set<AbortController>>();
  private readonly bodyLimits = new WeakMap<FastifyRequest, number>();
  private context: RouteContext | undefined;
  private persons: PersonsInForce | undefined;
  private readonly closing = new AbortController();

  constructor(private readonly options: GatewayOptions) {
    this.app = Fastify({
      bodyLimit: MAX_BODY_BYTES,
      requestTimeout: 60_000,
      http: { maxHeaderSize: MAX_HEADER_BYTES },
      routerOptions: { maxParamLength: MAX_HEADER_BYTES },
      exposeHeadRoutes: false,
      return503OnClosing: false,
      frameworkErrors: (error, request, reply) =>
        isNavigation(request) ? sendMissingPage(request, reply) : this.fail(error, reply),
    });
  }

  /** Resolves with the port. Until `attach`, the routes answer 503. */
  async listen(host: string, port: number): Promise<number> {
    const { app } = this;
    const { tokens, pages } = this.options;
    app.removeAllContentTypeParsers();
    const asBytes = { parseAs: "buffer" } as const;
    app.addContentTypeParser("application/json", asBytes, async (request: FastifyRequest, bytes: Buffer) =>
      parseJson(this.fitting(request, bytes)),
    );
    app.addContentTypeParser(
      JSON_LINES,
      asBytes,
      async (request: FastifyRequest, bytes: Buffer) => new Lines(this.fitting(request, bytes)),
    );
    app.setErrorHandler((error, _request, reply) => this.fail(error, reply));
    app.addHook("onRequest", async (request, reply) => {
      reply.headers({ "cache-control": "no-store", "x-content-type-options": "nosniff" });
      if (!tokens) requireLocal(request.headers);
      if (request.is404) return this.noRoute(request, reply);
    });
    for (const [url, page] of Object.entries(pages)) {
      app.get(url, { exposeHeadRoute: true }, async (_request, reply) => {
        const { status, type, text } = await page();
        return reply.code(status).type(type).send(text);
      });
    }
    await app.register(rateLimit, {
      max: this.options.rateLimit,
      timeWindow: 1000,
      keyGenerator: (request) => this.callerOf(request)?.key ?? request.ip,
      errorResponseBuilder: (_request, { max }) =>
        new LedgerError("rate-limited", `over the limit of ${max} requests a second`),
    });
    let document: JsonObject | undefined;
    app.get("/openapi.json", async () => (document ??= openApiDocument(ROUTES, tokens !== undefined)));
    guardConsole(app, () => this.context?.connection.log.created.ledger);
    for (const route of [...ROUTES, ...consoleRoutes]) {
      if (route.protocol) await this.addUnder(route.protocol, route);
      else this.add(route);
    }
    addConsolePages(app);
    await app.listen({ host, port });
    // A stream that was opened under a token's old rights must not outlast them.
    void tokens?.follow(this.options.logger, this.closing.signal, (keys) => {
      for (const key of keys) for (const request of this.open.get(key) ?? []) request.abort();
    });
    return (app.server.address() as AddressInfo).port;
  }

  attach(backend: Backend, index: LedgerIndex): void {
    // It logs what it is given. In particular it signs nothing: a token must not stand in for a principal's key.
    const connection = new DirectConnection(backend, async () => {});
    const writer = new Writer(connection.log, { timeoutMs: SEND_TIMEOUT_MS, maskSecrets: false });
    const exchange = new Exchange(connection, writer, 30_000);
    this.persons = new PersonsInForce(backend);
    const { logger, traceWaits, onTrace } = this.options;
    const waits = { ...DEFAULT_WAITS, ...traceWaits };
    this.context = {
      connection,
      exchange,
      cursors: new InboxCursors(),
      index,
      console: new ConsoleSources(backend, index),
      traces: new TraceIntake({ connection, writer, waits, logger, onTrace }),
      steps: new Steps(this.persons, SEND_TIMEOUT_MS),
    };
  }

  /** Ends subscriptions at once, and gives other requests a moment to finish. */
  async close(): Promise<void> {
    this.closing.abort();
    this.context?.console.close();
    const stopped = this.context?.traces.stop();
    this.context = undefined;
    for (const requests of this.open.values()) for (const request of requests) request.abort();
    const closed = this.app.close();
    for (const deadline = Date.now() + GRACE_MS; this.open.size > 0 && Date.now() < deadline; )
      await pause(10);
    this.app.server.closeAllConnections();
    await Promise.all([closed, stopped]);
  }

  private callerOf(request: FastifyRequest): Caller | undefined {
    const { tokens } = this.options;
    return tokens ? tokens.callerOf(request.headers.authorization) : LOCAL_CALLER;
  }

  /** For a body that did not state its length. */
  private fitting(request: FastifyRequest, bytes: Buffer): Buffer {
    requireFits(bytes.length, this.bodyLimits.get(request));
    return bytes;
  }

  /** Before the body is read, so that a stranger cannot make the gateway hold one. */
  private admit(
    route: Route,
    request: FastifyRequest,
    reply: FastifyReply,
  ): { caller: Caller; signal: AbortSignal } {
    const caller = this.callerOf(request);
    if (!caller) throw new LedgerError("unauthenticated", "the gateway needs a bearer token that it knows");
    if (route.roles) requireRole(caller, route.roles);
    const { run } = { ...(request.query as JsonObject), ...(request.params as JsonObject) };
    // A pattern is kept to the token's runs by its route.
    if (typeof run === "string" && !(route.query?.text && run.includes("*"))) requireRun(caller, run);
    if (caller.runs && !route.path.includes("{run}") && !route.keepsToRuns)
      throw new LedgerError(
        "forbidden",
        "the route is about the whole ledger, and the token is for some runs",
      );
    if (route.takesLarge?.(request.query as JsonObject)) this.bodyLimits.set(request, MAX_LARGE_BODY_BYTES);
    requireFits(Number(request.headers["content-length"]), this.bodyLimits.get(request));
    const requests = this.open.get(caller.key) ?? new Set();
    if (requests.size >= MOST_OPEN_REQUESTS)
      throw new LedgerError("rate-limited", `over the limit of ${MOST_OPEN_REQUESTS} open requests`);
    const ending = new AbortController();
    this.open.set(caller.key, requests.add(ending));
    reply.raw.once("close", () => {
      if (!reply.raw.writableFinished) ending.abort();
      if (requests.delete(ending) && requests.size === 0) this.open.delete(caller.key);
    });
    return { caller, signal: ending.signal };
  }

  /** In a scope of its own, since Fastify's parsers and error handler hold for all routes of one. */
  private async addUnder(protocol: Protocol, route: Route): Promise<void> {
    await this.app.register(async (scope) => {
      scope.removeAllContentTypeParsers();
      for (const type of protocol.types)
        scope.addContentTypeParser(
          type,
          { parseAs: "buffer" },
          async ({ headers }: FastifyRequest, bytes: Buffer) => ({
            type,
            encoding: headers["content-encoding"],
            bytes,
          }),
        );
      scope.setErrorHandler((error, _request, reply) => this.fail(error, reply, protocol));
      this.add(route, scope);
    });
  }

  private add(route: Route, scope = this.app): void {
    const admitted = new WeakMap<FastifyRequest, { caller: Caller; signal: AbortSignal }>();
    const paramsSchema = z.object(paramsOf(route));
    const querySchema = z.strictObject(route.query ?? {});
    scope.route({
      method: route.method,
      url: route.path.replace(/\{(\w+)\}/g, ":$1"),
      bodyLimit: route.takesLarge ? MAX_LARGE_BODY_BYTES : MAX_BODY_BYTES,
      preParsing: async (request, reply) => void admitted.set(request, this.admit(route, request, reply)),
      handler: async (request, reply) => {
        const { accept, "last-event-id": resumed } = request.headers;
        const admission = admitted.get(request);
        if (!this.context || !admission)
          throw new LedgerError("unavailable", "the gateway has no ledger open");
        const streaming = route.alsoGives !== undefined && accept?.includes(route.alsoGives) === true;
        const query = { ...(request.query as JsonObject), ...(streaming && resumed && { after: resumed }) };
        const { context } = this;
        const { caller, signal } = admission;
        const answer = await route.handle({
          ...context,
          caller: caller.roles.includes("agent") ? { ...caller, persons: await this.persons?.get() } : caller,
          signal,
          params: checked(paramsSchema, request.params, "the path") as Record<string, string>,
          query: checked(querySchema, withNumbers(querySchema.shape, query), "the query"),
          body: route.body && checked(route.body, request.body === undefined ? {} : request.body, "the body"),
          rawBody: request.body,
          streaming,
        });
        if (answer instanceof EventStream) return answer.writeTo(reply.hijack().raw, admission.signal);
        if (route.protocol) return sendEncoded(reply, route.protocol.answer(mediaTypeOf(request), answer));
        return reply.code(answer === undefined ? 204 : 200).send(answer);
      },
    });
  }

  private noRoute(request: FastifyRequest, reply: FastifyReply): FastifyReply {
    if (isNavigation(request)) return sendMissingPage(request, reply);
    const { url } = request;
    const allowed = (["GET", "POST"] as const)
      .filter((method) => this.app.findRoute({ method, url }))
      .join(", ");
    if (allowed)
      return reply
        .code(405)
        .header("allow", allowed)
        .send({ code: "invalid-input", message: `this route takes ${allowed}` });
    return reply
      .code(404)
      .send({ code: "not-found", message: "there is no such route; /openapi.json lists them" });
  }

  private fail(error: unknown, reply: FastifyReply, protocol?: Protocol): void {
    const { status, ...body } = failureOf(error);
    if (status === 500) {
      // An error's message may quote an event, so only its place is logged.
      const at = (error as Error).stack?.split("\n").filter((line) => /^\s+at /.test(line));
      this.options.logger.error(
        { route: reply.request.routeOptions.url, error: (error as Error).name, at },
        "a request failed",
      );
    }
    if (status === 401) reply.header("www-authenticate", "Bearer");
    if (status === 429 || status === 503) reply.header("retry-after", 1);
    if (protocol)
      sendEncoded(reply.code(status), protocol.failure(mediaTypeOf(reply.request), { status, ...body }));
    else reply.code(status).send(body);
  }
}
