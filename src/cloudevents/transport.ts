import type { Observable } from 'rxjs';
import { asBadEvent, type BadEvent, type CloudEvent } from './event.js';

/** Who is connecting. */
export type Endpoint =
  { role: 'source'; id: string; dataType: string } | { role: 'agent'; id: string; dataType: string; cluster: string };

export type TransportSignal =
  /**
   * The subscriptions are in place. `send` settles when the broker has the event, and fails once the connection has.
   * A repeat with the same `send` brings another resync, and is no reconnect.
   */
  | { type: 'connected'; send: (event: CloudEvent) => Promise<void> }
  | { type: 'received'; event: CloudEvent }
  | { type: 'dropped'; error: BadEvent };

export interface Transport {
  /** The id of the source, where the configuration implies one. */
  readonly sourceId?: string | undefined;
  /**
   * Throws if the configuration cannot serve this endpoint. Each subscription to the result is one connection, which
   * ends with an error and replays nothing from an earlier one. `warn` takes what the user should know, short of that.
   */
  connect(endpoint: Endpoint, warn?: (message: string) => void): Observable<TransportSignal>;
}

/** What a transport signals for one message, so that no message can end a connection. */
export function receive(decode: () => CloudEvent): TransportSignal {
  try {
    return { type: 'received', event: decode() };
  } catch (error) {
    return { type: 'dropped', error: asBadEvent(error) };
  }
}
