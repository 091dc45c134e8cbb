import { isDeepStrictEqual } from 'node:util';
import { defer, exhaustMap, filter, interval, map, merge, switchMap, type Observable } from 'rxjs';
import { messageOf } from '../../types/errors.js';
import type { Transport, TransportSignal } from '../transport.js';
import { assertUsable, type Settings } from './settings.js';

/**
 * A transport that reads its settings again for each connection and each `period`, and reconnects when they have changed.
 * It polls, because the kubelet renews a volume by moving a link, which a watch on the file does not see.
 */
export async function renewingTransport(read: () => Promise<Settings>, period = 5_000): Promise<Transport> {
  const initial = await read();
  const transport = await transportFor(initial);
  return {
    sourceId: transport.sourceId,
    connect(endpoint, warn) {
      for (const warning of initial.warnings) warn?.(warning);
      let latest = { settings: initial, connections: transport.connect(endpoint, warn) };
      let fault: string | undefined;

      // A renewal that is faulty, or only half written, must not cost a working connection.
      const lastUsable = async (): Promise<Observable<TransportSignal>> => {
        try {
          const settings = await read();
          if (!isDeepStrictEqual(settings, latest.settings)) {
            latest = { settings, connections: (await transportFor(settings)).connect(endpoint, warn) };
          }
          fault = undefined;
        } catch (error) {
          if (messageOf(error) !== fault) warn?.(`Keeping the last usable broker settings: ${messageOf(error)}`);
          fault = messageOf(error);
        }
        return latest.connections;
      };
      const failWhenOutdated = (used: Observable<TransportSignal>): Observable<never> =>
        interval(period).pipe(
          exhaustMap(lastUsable),
          filter((usable) => usable !== used),
          map(() => {
            throw new Error('Reconnecting with changed settings or certificates');
          }),
        );
      return defer(lastUsable).pipe(switchMap((used) => merge(used, failWhenOutdated(used))));
    },
  };
}

async function transportFor({ config, certificates }: Settings): Promise<Transport> {
  if (certificates) assertUsable(certificates);
  return 'brokerHost' in config
    ? (await import('./mqtt.js')).mqttTransport(config, certificates)
    : (await import('./grpc.js')).grpcTransport(config, certificates);
}
