import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import { yamlSafe } from '../types/json.js';
import type { Credentials } from './credentials.js';
import { ApiError, type Status } from './errors.js';
import type { Identity } from './identity.js';
import { impersonationHeaders } from './impersonation.js';
import type { Target } from './kubeconfig.js';
import type { Message } from './message.js';

export interface Request {
  /** Default `GET`. */
  method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  /** Sent as JSON. */
  body?: unknown;
  contentType?: string;
  accept?: string;
  signal?: AbortSignal | undefined;
  timeout?: number | undefined;
  urgent?: boolean | undefined;
}

export interface Exchange extends Request {
  /** The user to impersonate. */
  user?: string | undefined;
  /** Called just before each attempt, and throws to stop it. */
  guard?: (() => void) | undefined;
  /** Makes this a watch, which the server is to end after `seconds`. By default that suits the connection it gets. */
  watch?: { seconds?: number | undefined };
}

/** What is the same for every request of a client. */
export interface Server {
  readonly target: Target;
  readonly url: URL;
  readonly userAgent: string;
  readonly credentials: Credentials;
}

export function messageFor(
  { url, target, userAgent }: Server,
  { authorization }: Identity,
  exchange: Exchange,
): Message {
  const {
    method = 'GET',
    path,
    query = {},
    body,
    user,
    accept = 'application/json',
    contentType = 'application/json',
  } = exchange;
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) if (value !== undefined) search.set(name, String(value));
  // The server reads the body of an apply as YAML.
  const payload = body === undefined ? undefined : Buffer.from(yamlSafe(JSON.stringify(body)));

  const headers: OutgoingHttpHeaders = impersonationHeaders(user === undefined ? target.user : { as: user });
  Object.assign(
    headers,
    { Accept: accept, 'User-Agent': userAgent },
    authorization && { Authorization: authorization },
  );
  if (payload) Object.assign(headers, { 'Content-Type': contentType, 'Content-Length': payload.length });
  const resource = url.pathname.replace(/\/$/, '') + path + (search.size > 0 ? `?${search.toString()}` : '');
  return { method, path: resource, headers, payload };
}

export function refusalOf(code: number, headers: IncomingHttpHeaders, body: string): ApiError {
  let status: Status;
  try {
    status = { ...(JSON.parse(body) as Status) };
  } catch {
    // Load balancers, and the server's own overload filter, answer in plain text.
    status = { message: body.trim().slice(0, 500) };
  }
  const retryAfterSeconds = Number(headers['retry-after']);
  if (retryAfterSeconds >= 0) status.details = { ...status.details, retryAfterSeconds };
  return new ApiError(code, status);
}
