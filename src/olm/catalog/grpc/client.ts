import { Client, connectivityState, credentials, type ChannelOptions } from '@grpc/grpc-js';
import { addAbortListener } from 'node:events';
import { Observable } from 'rxjs';
import { grpcRoute } from '../../../formats/grpc-route.js';
import { limits } from '../limits.js';
import { registryService, type BundleMessage, type PackageMessage } from './protocol.js';

const callLimit = 30_000;
const listLimit = 300_000;

/** A plaintext connection to a registry server. */
export class RegistryClient {
  private constructor(private readonly client: Client) {}

  /** The connection lasts as long as the work. */
  static async use<T>(
    address: string,
    signal: AbortSignal | undefined,
    work: (registry: RegistryClient) => Promise<T>,
  ): Promise<T> {
    signal?.throwIfAborted();
    const registry = new RegistryClient(connect(address));
    const listener = signal && addAbortListener(signal, () => registry.cancel());
    try {
      return await work(registry);
    } finally {
      listener?.[Symbol.dispose]();
      registry.cancel();
    }
  }

  readonly #calls = new Set<{ cancel(): void }>();

  getPackage(name: string): Promise<PackageMessage> {
    return this.#call('GetPackage', { name });
  }

  getBundle(request: { pkgName: string; channelName: string; csvName: string }): Promise<BundleMessage> {
    return this.#call('GetBundle', request);
  }

  /** Each message comes with its bytes, for the caller to measure and hash. */
  listBundles(): AsyncIterable<{ message: BundleMessage; bytes: Buffer }> {
    const { path, requestSerialize, responseDeserialize } = registryService.ListBundles!;
    const decode = (bytes: Buffer) => ({ message: responseDeserialize(bytes) as BundleMessage, bytes });
    const call = this.client.makeServerStreamRequest(path, requestSerialize, decode, {}, deadline(listLimit));
    this.#calls.add(call.on('error', () => {}));
    return call;
  }

  #call<Reply>(method: string, request: object): Promise<Reply> {
    const { path, requestSerialize: encode, responseDeserialize: decode } = registryService[method]!;
    return new Promise((resolve, reject) => {
      const call = this.client.makeUnaryRequest(path, encode, decode, request, deadline(callLimit), (error, reply) => {
        this.#calls.delete(call);
        if (error) reject(error);
        else resolve(reply as Reply);
      });
      this.#calls.add(call);
    });
  }

  private cancel(): void {
    for (const call of this.#calls) call.cancel();
    this.client.close();
  }
}

/** Holds a connection, and emits once when it ends or cannot be made. A server that restarts may have new content. */
export function connectionLost(address: string): Observable<void> {
  return new Observable((subscriber) => {
    const channel = connect(address, { 'grpc.client_idle_timeout_ms': 2 ** 31 - 1 }).getChannel();
    let connected = false;
    const look = () => {
      if (subscriber.closed) return;
      const state = channel.getConnectivityState(!connected);
      if (state === connectivityState.TRANSIENT_FAILURE || (connected && state !== connectivityState.READY)) {
        subscriber.next();
        return subscriber.complete();
      }
      connected = state === connectivityState.READY;
      channel.watchConnectivityState(state, Infinity, look);
    };
    look();
    return () => channel.close();
  });
}

function connect(address: string, options?: ChannelOptions): Client {
  // The scheme is fixed, since gRPC would otherwise take `unix:/run/x.sock` for a socket on Weir's own machine.
  if (!/^([\w.-]+|\[[\da-f:]+\]):\d{1,5}$/i.test(address)) throw new Error('an address has the form host:port');
  const route = grpcRoute(`dns:${address}`, process.env);
  return new Client(route.target, credentials.createInsecure(), {
    'grpc.max_receive_message_length': limits.document,
    // A shared pool would make a retry wait out the backoff of an earlier attempt's connection.
    'grpc.use_local_subchannel_pool': 1,
    'grpc.service_config_disable_resolution': 1,
    ...route.options,
    ...options,
  });
}

const deadline = (milliseconds: number) => ({ deadline: Date.now() + milliseconds });
