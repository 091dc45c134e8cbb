const hour = 3_600_000;

interface Failure {
  readonly error: Error;
  readonly until: number;
}

interface ImageFailure extends Failure {
  readonly digest: string;
  /** How many readings of this digest have failed in a row. */
  readonly count: number;
}

/** Remembers failed pulls, so that a queue can retry as often as it likes at little cost to the registry. */
export class PullBackoff {
  readonly #hosts = new Map<string, Failure>();
  readonly #images = new Map<string, ImageFailure>();

  constructor(private readonly date: () => number = Date.now) {}

  /** `retryAfter` is the header's value: seconds, or a date. Anything else asks for no pause. */
  pause(host: string, retryAfter: string, error: Error): void {
    const now = this.date();
    const until = /^\d+$/.test(retryAfter) ? now + Number(retryAfter) * 1000 : Date.parse(retryAfter);
    if (until > now) this.#hosts.set(host, { error, until: Math.min(until, now + hour) });
  }

  throwIfPaused(host: string): void {
    const pause = this.#hosts.get(host);
    if (pause && this.date() < pause.until) throw pause.error;
  }

  /** A digest whose content is at fault is never read again. Any other waits twice as long after each failure. */
  failed(image: string, digest: string, error: Error, contentAtFault: boolean): void {
    const last = this.#images.get(image);
    const count = last?.digest === digest ? last.count + 1 : 1;
    const wait = contentAtFault ? Infinity : Math.min(250 * 2 ** count, hour);
    this.#images.set(image, { digest, error, count, until: this.date() + wait });
  }

  succeeded(image: string): void {
    this.#images.delete(image);
  }

  /** The digest of this image that is not worth reading now, and why. */
  of(image: string): Pick<ImageFailure, 'digest' | 'error'> | undefined {
    const failure = this.#images.get(image);
    return failure && this.date() < failure.until ? failure : undefined;
  }
}
