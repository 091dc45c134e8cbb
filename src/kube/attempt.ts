import type { IncomingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';
import type { SchedulerLike, Subscription } from 'rxjs';
import { onAbort } from '../graph/lazy-abort.js';
import { after } from '../graph/time.js';
import { messageOf } from '../types/errors.js';
import type { Access } from './credentials.js';
import { ConnectionError } from './errors.js';
import { messageFor, refusalOf, type Exchange, type Server } from './exchange.js';
import type { Listener, Sent } from './message.js';
import type { WatchConnection } from './watch-connection.js';
import { graceSeconds, secondsToWatch } from './watch-duration.js';

export interface RequestReport {
  readonly method: string;
  readonly host: string;
  /** Undefined when no answer came. */
  readonly code: number | undefined;
  readonly seconds: number;
}

/** One try at a request, from asking for credentials to the end of the answer. Whatever ends it first decides how it ends. */
export class Attempt {
  /** Set at the end, unless nothing was sent. */
  report: RequestReport | undefined;
  #access: Access | undefined;
  #sent: Sent | undefined;
  #code: number | undefined;
  #timer: Subscription | undefined;
  /** Undefined once the attempt has ended. */
  #outcome: { resolve(): void; reject(error: Error): void } | undefined;
  readonly #listener: Listener = {
    answered: (code, headers, body) => this.#read(code, headers, body),
    failed: (error) => this.#lose(error),
  };

  constructor(
    private readonly server: Server,
    private readonly exchange: Exchange,
    private readonly receive: (chunk: string) => void,
    private readonly scheduler: SchedulerLike,
    private readonly timeout: number,
  ) {}

  /** Resolves when the body has ended. */
  async run(): Promise<void> {
    const { url, credentials } = this.server;
    const { method = 'GET', signal } = this.exchange;
    const began = performance.now();
    const outcome = new Promise<void>((resolve, reject) => (this.#outcome = { resolve, reject }));
    // A person who is asked to log in may take any time.
    if (!credentials.mayPrompt) this.#setDeadline(this.timeout);
    const stopListening = onAbort(signal, () => this.#fail(signal?.reason as Error));
    if (this.#outcome) this.#send().catch((error: Error) => this.#fail(error));
    try {
      await outcome;
    } finally {
      this.#timer?.unsubscribe();
      stopListening();
      const seconds = (performance.now() - began) / 1000;
      if (this.#access) this.report = { method, host: url.host, code: this.#code, seconds };
    }
  }

  /** Fails an attempt that has a connection or is waiting for one. */
  cut(): void {
    if (this.#access) this.#fail(this.#broken('the client was closed'));
  }

  async #send(): Promise<void> {
    const access = await this.server.credentials.get();
    if (!this.#outcome) return;
    this.exchange.guard?.();
    this.#access = access;
    if (!this.#timer) this.#setDeadline(this.timeout);
    if (this.exchange.watch)
      await access.pool.withWatchConnection((pinged) => this.#sendWatch(access, pinged)).catch(this.#listener.failed);
    else this.#sent = access.pool.send(messageFor(this.server, access, this.exchange), this.#listener);
  }

  #sendWatch(access: Access, pinged: WatchConnection | undefined): void {
    if (!this.#outcome) return;
    const { query, watch } = this.exchange;
    const timeoutSeconds = watch!.seconds ?? secondsToWatch({ pinged: pinged !== undefined });
    const waitForWholeWatch = (): void => this.#setDeadline((timeoutSeconds + graceSeconds) * 1000);
    const message = messageFor(this.server, access, { ...this.exchange, query: { ...query, timeoutSeconds } });
    // Pings are answered even if the request never is, so a long watch has to begin within the usual time.
    if (!pinged) waitForWholeWatch();
    this.#sent = (pinged ?? access.pool).send(message, {
      ...this.#listener,
      answered: (...answer) => {
        if (pinged && this.#outcome) waitForWholeWatch();
        this.#read(...answer);
      },
    });
  }

  #read(code: number, headers: IncomingHttpHeaders, body: Readable): void {
    this.#code = code;
    const accepted = code < 300;
    let refusal = '';
    if (code === 401) this.server.credentials.reject(this.#access!);
    body.setEncoding('utf8');
    body.on('data', (chunk: string) => {
      try {
        if (!accepted) refusal += chunk;
        else if (this.#outcome) this.receive(chunk);
      } catch (error) {
        this.#fail(error as Error);
      }
    });
    body.on('end', () => {
      // The connection is sound, and goes back to the pool.
      this.#sent = undefined;
      if (!accepted) return this.#fail(refusalOf(code, headers, refusal));
      this.#outcome?.resolve();
      this.#outcome = undefined;
    });
  }

  /** Gives up after this many milliseconds from now, in place of any earlier limit. */
  #setDeadline(time: number): void {
    this.#timer?.unsubscribe();
    this.#timer = after(time, this.scheduler, () => {
      const issuer = !this.#access && this.server.credentials.pendingIssuer;
      if (issuer) return this.#fail(new ConnectionError(`${issuer} did not answer within ${time} ms.`));
      this.#access?.pool.dropIdle();
      this.#fail(this.#broken(`no complete answer within ${time} ms`));
    });
  }

  #lose(error: Error): void {
    if (!this.#outcome) return;
    // The server may have a certificate from a CA that is newer than the one that was read.
    if (this.#code === undefined) this.server.credentials.markStale();
    this.#fail(this.#broken(messageOf(error), error));
  }

  #fail(error: Error): void {
    this.#outcome?.reject(error);
    this.#outcome = undefined;
    this.#sent?.destroy();
  }

  #broken(why: string, cause?: unknown): Error {
    const { method = 'GET', path } = this.exchange;
    return new ConnectionError(`${method} ${this.server.url.origin}${path}: ${why}`, { cause });
  }
}
