import { readFile } from 'node:fs/promises';
import { Client, credentials, Metadata, type ChannelOptions } from '@grpc/grpc-js';
import {
  bindNodeCallback,
  defer,
  filter,
  finalize,
  fromEvent,
  identity,
  Observable,
  switchMap,
  takeUntil,
  timeout,
  timer,
  throwError,
} from 'rxjs';
import { grpcRoute } from '../../formats/grpc-route.js';
import { eventLimits, type CloudEvent } from '../event.js';
import { receive, type Endpoint, type Transport, type TransportSignal } from '../transport.js';
import type { GrpcConfig } from './config.js';
import { cloudEventService, fromWire, toWire, type SubscriptionRequest, type WireEvent } from './grpc-message.js';
import type { Certificates } from './settings.js';

const heartbeat = 'io.open-cluster-management.cloudevents.heartbeat';
const deadline = 30_000;
/** How long a server has to register or refuse a subscription, if it sends no headers. */
const headerWait = 1_000;

export function grpcTransport(config: GrpcConfig, tls: Certificates | undefined): Transport {
  const security = tls ? credentials.createSsl(tls.ca, tls.key, tls.cert) : credentials.createInsecure();
  const { target, options } = grpcRoute(config.url, process.env);
  const open = (): Client => new Client(target, security, { ...channelOptions(config), ...options });
  const silence = (): Observable<never> => throwError(() => new Error(`${config.url} went silent`));
  return {
    connect: (endpoint) =>
      defer(() => connection(open(), config, endpoint)).pipe(
        timeout({ first: deadline, with: silence }),
        config.serverHealthinessTimeout ? timeout({ each: config.serverHealthinessTimeout, with: silence }) : identity,
        filter((signal) => signal !== heartbeat),
      ),
  };
}

function connection(
  client: Client,
  config: GrpcConfig,
  endpoint: Endpoint,
): Observable<TransportSignal | typeof heartbeat> {
  const { Publish: publish, Subscribe: subscribe } = cloudEventService;
  const request: SubscriptionRequest = {
    dataType: endpoint.dataType,
    ...(endpoint.role === 'source' ? { source: endpoint.id } : { clusterName: endpoint.cluster }),
  };

  const send = async (event: CloudEvent): Promise<void> => {
    const metadata = await authorization(config);
    const { path, requestSerialize: encode, responseDeserialize: decode } = publish!;
    const options = { deadline: Date.now() + deadline };
    await new Promise<void>((resolve, reject) => {
      const settle = (error: Error | null): void => (error ? reject(error) : resolve());
      client.makeUnaryRequest(path, encode, decode, { event: toWire(event) }, metadata, options, settle);
    });
  };

  const stream = (metadata: Metadata): Observable<TransportSignal | typeof heartbeat> =>
    new Observable((subscriber) => {
      const { path, requestSerialize: encode, responseDeserialize: decode } = subscribe!;
      const call = client.makeServerStreamRequest<SubscriptionRequest, WireEvent>(
        path,
        encode,
        decode,
        request,
        metadata,
      );
      // Before 1.2, sdk-go sends no headers until it has an event, and it has none until the agent asks for a resync.
      // Late headers are signalled too, since a slow server may have answered that resync to nobody.
      const connected = (): void => subscriber.next({ type: 'connected', send });
      const channelReady = bindNodeCallback((done: (error?: Error) => void) => client.waitForReady(Infinity, done));
      const headerless = channelReady().pipe(
        switchMap(() => timer(headerWait)),
        takeUntil(fromEvent(call, 'metadata')),
      );
      subscriber.add(headerless.subscribe({ next: connected, error: (error) => subscriber.error(error) }));
      call.on('metadata', connected);
      call.on('data', (wire: WireEvent) => {
        subscriber.next(wire.type === heartbeat ? heartbeat : receive(() => fromWire(wire)));
      });
      call.on('error', (error) => subscriber.error(error));
      call.on('end', () => subscriber.error(new Error(`${config.url} ended the stream`)));
      return () => call.cancel();
    });

  return defer(() => authorization(config)).pipe(
    switchMap(stream),
    finalize(() => client.close()),
  );
}

/** Read for each call, since a projected token is replaced before it expires. */
async function authorization({ token, tokenFile }: GrpcConfig): Promise<Metadata> {
  const bearer = token || (tokenFile && (await readFile(tokenFile, 'utf8')));
  const metadata = new Metadata();
  if (bearer) metadata.set('authorization', `Bearer ${bearer.trim()}`);
  return metadata;
}

function channelOptions({ keepAliveConfig: keepAlive }: GrpcConfig): ChannelOptions {
  return {
    // Well above our own limit, so that an oversized event is dropped alone and does not end the stream.
    'grpc.max_receive_message_length': 4 * eventLimits.dataBytes,
    // A shared channel would bring its own backoff into the next attempt.
    'grpc.use_local_subchannel_pool': 1,
    ...(keepAlive?.enable && {
      'grpc.keepalive_time_ms': keepAlive.time,
      'grpc.keepalive_timeout_ms': keepAlive.timeout,
      'grpc.keepalive_permit_without_calls': Number(keepAlive.permitWithoutStream),
    }),
  };
}
