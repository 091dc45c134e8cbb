import { ZodError, type core } from 'zod';

/** A CloudEvent whose data, if it has any, is JSON. */
export interface CloudEvent {
  id: string;
  source: string;
  type: string;
  /** RFC 3339. */
  time?: string | undefined;
  /** Every value as text, which is how MQTT carries them. */
  extensions: Record<string, string>;
  data?: string | undefined;
}

/** An event's type, in its parts: `<dataType>.<subresource>.<action>`. */
export interface EventType {
  dataType: string;
  subresource: 'spec' | 'status';
  action: string;
}

export const eventLimits = {
  /** The data of one event. gRPC's default, and room for the status of the largest bundle. */
  dataBytes: 4 * 1024 * 1024,
  /** One attribute: the most that an MQTT property holds. */
  attributeBytes: 65_535,
  idLength: 253,
  version: 2 ** 31 - 1,
};

/** Why an event was dropped. `reason` is a metric label; the message never quotes the event's data. */
export class BadEvent extends Error {
  constructor(
    readonly reason: 'malformed' | 'oversized' | 'misaddressed' | 'unknown',
    message: string,
  ) {
    super(message);
  }
}

export function asBadEvent(error: unknown): BadEvent {
  if (error instanceof BadEvent) return error;
  if (!(error instanceof ZodError)) return new BadEvent('malformed', (error as Error).message);
  const [{ path, message }] = error.issues as [core.$ZodIssue];
  return new BadEvent('malformed', `${path.join('.') || 'its data'}: ${message}`);
}

export function parseEventType(type: string): EventType {
  const [, dataType, subresource, action] =
    /^(.+\.[^.]+\.[^.]+)\.(spec|status)\.([^.]+)$/.exec(type.slice(0, 512)) ?? [];
  if (!dataType) throw new BadEvent('malformed', `${quote(type)} is not the type of a spec or status event`);
  return { dataType, subresource: subresource as EventType['subresource'], action: action! };
}

/** Builds an event from its attributes by name, as either transport delivers them. */
export function eventFrom(attributes: Record<string, string>, data: Buffer | undefined): CloudEvent {
  if (data) assertSize('the data', data.length, eventLimits.dataBytes);
  const { specversion, id, source, type, time, datacontenttype, ...extensions } = attributes;
  if (specversion !== '1.0') throw new BadEvent('malformed', 'it is not a CloudEvent of version 1.0');
  if (!id || !source || !type) throw new BadEvent('malformed', 'it lacks an id, a source or a type');
  return { id, source, type, time, extensions, data: data?.length ? data.toString() : undefined };
}

/** Throws if a peer would have to drop the event, or a transport could not carry it. */
export function assertSendable({ extensions, data = '' }: CloudEvent): void {
  assertSize('the data', Buffer.byteLength(data), eventLimits.dataBytes);
  for (const [name, value] of Object.entries(extensions)) {
    assertSize(`the attribute ${name}`, Buffer.byteLength(value), eventLimits.attributeBytes);
  }
}

export function assertSize(what: string, bytes: number, limit: number): void {
  if (bytes > limit) throw new BadEvent('oversized', `${what} takes ${bytes} bytes, and the limit is ${limit}`);
}

/** The resource that a spec or status event is about. */
export function resourceOf({ extensions }: CloudEvent): { id: string; version: number } {
  const { resourceid: id = '', resourceversion: version = '' } = extensions;
  if (id === '' || id.length > eventLimits.idLength) throw new BadEvent('malformed', 'it has no usable resourceid');
  if (!/^\d+$/.test(version) || Number(version) > eventLimits.version) {
    throw new BadEvent('malformed', `its resourceversion ${quote(version)} is not a 32-bit integer`);
  }
  return { id, version: Number(version) };
}

export function parseJson(text: string | undefined, what = 'its data'): unknown {
  try {
    return JSON.parse(text ?? '');
  } catch {
    // JSON.parse quotes the text around a fault, and that may be a Secret's.
    throw new BadEvent('malformed', `${what} is not JSON`);
  }
}

/** A peer's text, short and on one line. */
export function quote(text: string): string {
  return JSON.stringify(text.slice(0, 120));
}
