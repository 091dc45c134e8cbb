import { Metadata, Server, ServerCredentials, type ServerUnaryCall, type ServerWritableStream } from '@grpc/grpc-js';
import {
  cloudEventService,
  type SubscriptionRequest,
  type WireEvent,
} from '../../../src/cloudevents/transports/grpc-message.js';

type Stream = ServerWritableStream<SubscriptionRequest, WireEvent>;

interface RelayOptions {
  /** Whether it sends response headers at once. Before 1.2, sdk-go leaves them to the first event. */
  headers?: boolean;
  /** Asks for client certificates that these have signed. */
  clientCa?: string;
}

/** A gRPC broker on loopback: what a source publishes goes to the cluster that it names, and the rest to the source. */
export async function startGrpcRelay(
  tls?: { cert: string; key: string },
  { headers = true, clientCa }: RelayOptions = {},
) {
  const streams = new Set<Stream>();
  const [published, tokens]: [WireEvent[], Set<unknown>] = [[], new Set()];
  const callers: unknown[] = [];
  const server = new Server();
  server.addService(cloudEventService, {
    Subscribe(stream: Stream) {
      tokens.add(stream.metadata.get('authorization')[0]);
      streams.add(stream.on('cancelled', () => streams.delete(stream)));
      const metadata = new Metadata();
      metadata.set('subscription-id', String(streams.size));
      if (headers) stream.sendMetadata(metadata);
    },
    Publish(call: ServerUnaryCall<{ event }, object>, reply) {
      const {
        request: { event },
        metadata,
      } = call;
      callers.push(call.getAuthContext().sslPeerCertificate?.subject.CN);
      tokens.add(metadata.get('authorization')[0]);
      published.push(event);
      const cluster = event.attributes['ce-clustername'].string;
      for (const stream of streams)
        if (event.source === 'hub' ? stream.request.clusterName === cluster : stream.request.source)
          stream.write(event);
      reply(null, {});
    },
  });
  const credentials = tls
    ? ServerCredentials.createSsl(
        clientCa ? Buffer.from(clientCa) : null,
        [{ cert_chain: Buffer.from(tls.cert), private_key: Buffer.from(tls.key) }],
        Boolean(clientCa),
      )
    : ServerCredentials.createInsecure();
  const port = await new Promise((resolve, reject) =>
    server.bindAsync('127.0.0.1:0', credentials, (error, port) => (error ? reject(error) : resolve(port))),
  );
  return { url: `127.0.0.1:${port}`, streams, published, tokens, callers, stop: async () => server.forceShutdown() };
}
