import type { Kind } from '../types/kind.js';

/** The body of the API server's refusals. */
export interface Status {
  code?: number;
  reason?: string;
  message?: string;
  details?: {
    name?: string;
    kind?: string;
    uid?: string;
    retryAfterSeconds?: number;
    causes?: { reason?: string; message?: string; field?: string }[];
  };
}

/** The API server answered, and said no. */
export class ApiError extends Error {
  override name = 'ApiError';
  /** `Conflict`, `Forbidden` and so on. Empty if the server gave none. */
  readonly reason: string;
  readonly details: NonNullable<Status['details']>;

  constructor(
    /** The HTTP status. */
    readonly code: number,
    status: Status,
  ) {
    super(status.message || `The API server answered ${code}.`);
    this.reason = status.reason ?? '';
    this.details = status.details ?? {};
  }

  /** Whether this is an ApiError with one of these HTTP statuses. */
  static is(error: unknown, ...codes: number[]): error is ApiError {
    return error instanceof ApiError && codes.includes(error.code);
  }
}

export class KindNotServedError extends Error {
  override name = 'KindNotServedError';

  constructor(readonly kind: Kind) {
    super(`The API server does not serve ${kind.kind} in ${kind.apiVersion}. Is its CRD installed?`);
  }
}

/** No answer came, so a write may or may not have happened. */
export class ConnectionError extends Error {
  override name = 'ConnectionError';
}

/** Whether a request failed because its object is not there, which is also so when the kind has gone. */
export function isGone(error: unknown): boolean {
  return ApiError.is(error, 404) || error instanceof KindNotServedError;
}
