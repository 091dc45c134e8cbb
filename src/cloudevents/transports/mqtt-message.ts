import { assertSize, BadEvent, eventFrom, eventLimits, parseJson, type CloudEvent } from '../event.js';

export interface MessageProperties {
  contentType?: string;
  userProperties?: Record<string, string | string[]>;
}

/** Binary mode, as Go sends it: each attribute is a user property with the prefix `ce-`. */
export function toMessage(event: CloudEvent): { payload: string; properties: MessageProperties } {
  const { extensions, data, time, ...core } = event;
  const attributes = Object.entries({ ...extensions, specversion: '1.0', ...core, ...(time && { time }) });
  const userProperties = Object.fromEntries(attributes.map(([name, value]) => [`ce-${name}`, value]));
  return { payload: data ?? '', properties: { userProperties, ...(data && { contentType: 'application/json' }) } };
}

/** Reads binary mode and structured mode. */
export function fromMessage(payload: Buffer, { contentType, userProperties = {} }: MessageProperties = {}): CloudEvent {
  if (contentType?.startsWith('application/cloudevents+json')) return fromStructured(payload);
  const attributes: Record<string, string> = {};
  for (const [name, value] of Object.entries(userProperties)) {
    if (!name.startsWith('ce-')) continue;
    if (typeof value !== 'string') throw new BadEvent('malformed', 'it repeats an attribute');
    attributes[name.slice(3)] = value;
  }
  return eventFrom(attributes, payload);
}

function fromStructured(payload: Buffer): CloudEvent {
  assertSize('the event', payload.length, eventLimits.dataBytes);
  const {
    data,
    data_base64: encoded,
    ...rest
  } = Object(parseJson(payload.toString(), 'it')) as Record<string, unknown>;
  const scalars = Object.entries(rest).filter(([, value]) => typeof value !== 'object');
  return eventFrom(
    Object.fromEntries(scalars.map(([name, value]) => [name, String(value)])),
    typeof encoded === 'string' ? Buffer.from(encoded, 'base64') : Buffer.from(data ? JSON.stringify(data) : ''),
  );
}
