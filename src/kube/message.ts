import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';

/** A request as it goes on the wire, in either version of HTTP. */
export interface Message {
  readonly method: string;
  /** With the query. */
  readonly path: string;
  readonly headers: OutgoingHttpHeaders;
  readonly payload: Buffer | undefined;
}

export interface Listener {
  readonly answered: (code: number, headers: IncomingHttpHeaders, body: Readable) => void;
  /** It may also be called after the body has ended, and then means nothing. */
  readonly failed: (error: Error) => void;
}

export interface Sent {
  destroy(): void;
}
