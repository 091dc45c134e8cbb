import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { Counter, Gauge, type Registry } from 'prom-client';
import type { SchedulerLike } from 'rxjs';
import { InFlight } from '../../graph/in-flight.js';
import type { Logger } from '../../graph/logger.js';
import { messageOf } from '../../types/errors.js';
import { histogram } from '../../types/histogram.js';
import { bind, type Listening, type Reply } from '../http.js';
import { readCertificate, renewals } from './certificate.js';
import { conversionPath, type Webhooks } from './registry.js';
import { reviewAdmission, reviewConversion } from './reviews.js';

interface Host {
  readonly webhooks: Webhooks;
  readonly registry: Registry;
  readonly log: Logger;
  readonly scheduler: SchedulerLike;
}

interface Route {
  /** The largest body, in bytes. */
  readonly limit: number;
  review(body: unknown, signal: AbortSignal): object | Promise<object>;
}

/** An admission holds an object and its old state, of 3 MiB each at most. A conversion holds a whole list. */
const limits = { admission: 7 * 2 ** 20, conversion: 256 * 2 ** 20 };
/** Longer than the API server keeps an idle connection, or it would now and then send on one that has just closed. */
const keepAliveTimeout = 120_000;

export async function serveWebhooks(host: Host, address: string, folder: string): Promise<Listening> {
  const certificate = await readCertificate(folder).catch((cause: unknown) => {
    const advice = 'Mount tls.crt and tls.key there, or run without webhooks: --webhook-bind-address=0';
    throw new Error(`The webhooks have no usable certificate in ${folder}: ${messageOf(cause)}. ${advice}`, { cause });
  });
  const routes = routesOf(host);
  const measured = measureWebhooks(host.registry);
  const answering = new InFlight<ServerResponse>();
  const server = createServer({ ...certificate, keepAliveTimeout }, (request, response) => {
    const path = request.url!.split('?')[0]!;
    const route = routes.get(path);
    if (!route) return void response.writeHead(404).end(`Not found. Try ${[...routes.keys()].join(' or ')}.\n`);
    const abandoned = new AbortController();
    answering.begin(response);
    void once(response, 'close').finally(() => {
      if (!response.writableFinished) abandoned.abort(new Error('The API server has stopped waiting.'));
      answering.end(response);
    });
    void measured(path, () => answer(route, request, abandoned.signal)).then(({ status, type, body }) => {
      // A body that was refused unread would otherwise be read to its end.
      response.writeHead(status, { 'Content-Type': type, ...(status !== 200 && { Connection: 'close' }) }).end(body);
    });
  });
  const listening = await bind(server, address, 'https');
  const renewing = renewals(folder, host.scheduler, host.log).subscribe((renewed) => server.setSecureContext(renewed));
  return {
    url: listening.url,
    close() {
      renewing.unsubscribe();
      return listening.close(answering.none());
    },
  };
}

function routesOf({ webhooks, log }: Host): Map<string, Route> {
  const routes = webhooks.admission.map((webhook): [string, Route] => [
    webhook.path,
    { limit: limits.admission, review: (body, signal) => reviewAdmission(webhook, body, signal, log) },
  ]);
  const { converted } = webhooks;
  const conversion: Route = { limit: limits.conversion, review: (body) => reviewConversion(converted, body, log) };
  return new Map(converted.length > 0 ? [...routes, [conversionPath, conversion]] : routes);
}

async function answer(route: Route, request: IncomingMessage, signal: AbortSignal): Promise<Required<Reply>> {
  const refusal = (status: number, why: string): Required<Reply> => ({ status, type: 'text/plain', body: `${why}\n` });
  const length = request.headers['content-length'];
  if (request.method !== 'POST') return refusal(405, 'POST a review.');
  if (length === undefined) return refusal(411, 'A review needs a Content-Length.');
  if (Number(length) > route.limit) return refusal(413, `A review may have ${route.limit} bytes.`);
  try {
    return {
      status: 200,
      type: 'application/json',
      body: JSON.stringify(await route.review(await json(request), signal)),
    };
  } catch (error) {
    return refusal(400, `This is no review: ${messageOf(error)}`);
  }
}

type Measured = (webhook: string, work: () => Promise<Required<Reply>>) => Promise<Required<Reply>>;

/** Under controller-runtime's names. */
function measureWebhooks(registry: Registry): Measured {
  const [prefix, registers] = ['controller_runtime_webhook', [registry]];
  const total = new Counter({
    name: `${prefix}_requests_total`,
    help: 'Requests to a webhook.',
    labelNames: ['webhook', 'code'],
    registers,
  });
  const inFlight = new Gauge({
    name: `${prefix}_requests_in_flight`,
    help: 'Requests that a webhook is answering.',
    labelNames: ['webhook'],
    registers,
  });
  const buckets = [0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];
  const latency = histogram(registry, { name: `${prefix}_latency_seconds`, help: 'How long a webhook took.', buckets });
  return async (webhook, work) => {
    const began = performance.now();
    inFlight.inc({ webhook });
    const reply = await work();
    inFlight.dec({ webhook });
    total.inc({ webhook, code: reply.status });
    latency({ webhook }).observe((performance.now() - began) / 1000);
    return reply;
  };
}
