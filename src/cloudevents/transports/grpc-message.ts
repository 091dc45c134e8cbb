import type { ServiceDefinition } from '@grpc/grpc-js';
import { fromJSON } from '@grpc/proto-loader';
import { eventFrom, type CloudEvent } from '../event.js';

interface Attribute {
  boolean?: boolean;
  integer?: number;
  string?: string;
  uri?: string;
  uriRef?: string;
  timestamp?: { seconds?: number; nanos?: number };
}

export interface WireEvent {
  id?: string;
  source?: string;
  specVersion?: string;
  type?: string;
  attributes?: Record<string, Attribute>;
  binaryData?: Buffer;
}

export interface SubscriptionRequest {
  source?: string;
  clusterName?: string;
  dataType?: string;
}

/** Only numbers and types travel, so each message lists its fields in the order of their numbers. */
const message = (fields: Record<string, string | { keyType: string; type: string }>): { fields: object } => ({
  fields: Object.fromEntries(
    Object.entries(fields).map(([name, type], index) => [
      name,
      { id: index + 1, ...(typeof type === 'string' ? { type } : type) },
    ]),
  ),
});

const attribute = {
  boolean: 'bool',
  integer: 'int32',
  string: 'string',
  bytes: 'bytes',
  uri: 'string',
  uriRef: 'string',
  timestamp: 'Timestamp',
};

const v1 = {
  Empty: message({}),
  Timestamp: message({ seconds: 'int64', nanos: 'int32' }),
  // As members of a oneof, 0 and "" are written; otherwise Go would find no value at all.
  Attribute: { ...message(attribute), oneofs: { kind: { oneof: Object.keys(attribute) } } },
  CloudEvent: message({
    id: 'string',
    source: 'string',
    specVersion: 'string',
    type: 'string',
    attributes: { keyType: 'string', type: 'Attribute' },
    binaryData: 'bytes',
  }),
  PublishRequest: message({ event: 'CloudEvent' }),
  SubscriptionRequest: message({ source: 'string', clusterName: 'string', dataType: 'string' }),
  CloudEventService: {
    methods: {
      Publish: { requestType: 'PublishRequest', responseType: 'Empty' },
      Subscribe: { requestType: 'SubscriptionRequest', responseType: 'CloudEvent', responseStream: true },
    },
  },
};

const root = { nested: { io: { nested: { cloudevents: { nested: { v1: { nested: v1 } } } } } } };
const definitions = fromJSON(root as Parameters<typeof fromJSON>[0], { longs: Number });

export const cloudEventService = definitions['io.cloudevents.v1.CloudEventService'] as ServiceDefinition;

export function toWire({ id, source, type, time, extensions, data }: CloudEvent): WireEvent {
  const named = Object.entries({ ...extensions, ...(time && { time }) });
  const attributes = Object.fromEntries(named.map(([name, value]) => [`ce-${name}`, toAttribute(name, value)]));
  if (data) attributes.contenttype = { string: 'application/json' };
  return { id, source, type, specVersion: '1.0', attributes, ...(data && { binaryData: Buffer.from(data) }) };
}

export function fromWire(wire: WireEvent): CloudEvent {
  const { id = '', source = '', type = '', specVersion: specversion = '' } = wire;
  const named = Object.entries(wire.attributes ?? {}).filter(([name]) => name.startsWith('ce-'));
  const extensions = Object.fromEntries(named.map(([name, value]) => [name.slice(3), fromAttribute(value)]));
  return eventFrom({ ...extensions, id, source, type, specversion }, wire.binaryData);
}

function toAttribute(name: string, value: string): Attribute {
  if (name === 'resourceversion') return { integer: Number(value) };
  if (name !== 'time' && name !== 'deletiontimestamp') return { string: value };
  const time = Date.parse(value);
  return { timestamp: { seconds: Math.floor(time / 1000), nanos: (time % 1000) * 1e6 } };
}

function fromAttribute({ timestamp, ...scalar }: Attribute): string {
  if (!timestamp) return String(scalar.string ?? scalar.integer ?? scalar.boolean ?? scalar.uri ?? scalar.uriRef ?? '');
  return new Date((timestamp.seconds ?? 0) * 1000 + (timestamp.nanos ?? 0) / 1e6).toISOString();
}
