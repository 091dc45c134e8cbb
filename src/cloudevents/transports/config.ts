import { z } from 'zod';
import { parseDuration } from '../../types/duration.js';
import { topicShapes } from './topics.js';

const duration = z
  .string()
  .transform((text) => parseDuration(text))
  .pipe(z.number('expected a duration such as 30s'));
const flag = z.union([z.boolean(), z.stringbool()]);
const qos = z.coerce.number().pipe(z.literal([0, 1, 2]));
const topic = (key: keyof typeof topicShapes, example: string): z.ZodString =>
  z.string().regex(topicShapes[key], `expected a topic such as ${example}`);

const tls = {
  caFile: z.string().optional(),
  caData: z.base64().optional(),
  clientCertFile: z.string().optional(),
  clientCertData: z.base64().optional(),
  clientKeyFile: z.string().optional(),
  clientKeyData: z.base64().optional(),
};
type TlsConfig = z.output<z.ZodObject<typeof tls>>;

const hasWholePair = (config: TlsConfig): boolean =>
  !(config.clientCertFile || config.clientCertData) === !(config.clientKeyFile || config.clientKeyData);
const wholePair = 'a client certificate and its key go together';

// Strict, because a misspelt `caFile` would otherwise turn TLS off without a word.
const MqttConfig = z
  .strictObject({
    brokerHost: z.string().regex(/^(\[[\da-f:]+\]|[^\s:/]+):\d{1,5}$/i, 'expected host:port'),
    topics: z.strictObject({
      sourceEvents: topic('sourceEvents', 'sources/hub/clusters/+/sourceevents'),
      agentEvents: topic('agentEvents', 'sources/hub/clusters/+/agentevents'),
      sourceBroadcast: topic('sourceBroadcast', 'sources/+/sourcebroadcast').optional(),
      agentBroadcast: topic('agentBroadcast', 'clusters/+/agentbroadcast').optional(),
    }),
    username: z.string().optional(),
    password: z.string().optional(),
    keepAlive: z.coerce.number().int().min(0).max(65_535).default(60),
    dialTimeout: duration.default(60_000),
    pubQoS: qos.default(1),
    subQoS: qos.default(1),
    ...tls,
  })
  .refine(hasWholePair, wholePair);
export type MqttConfig = z.output<typeof MqttConfig>;

const GrpcConfig = z
  .strictObject({
    url: z.string().min(1),
    token: z.string().optional(),
    tokenFile: z.string().optional(),
    serverHealthinessTimeout: duration.optional(),
    keepAliveConfig: z
      .strictObject({
        enable: flag.default(false),
        time: duration.default(30_000),
        timeout: duration.default(10_000),
        permitWithoutStream: flag.default(false),
      })
      .optional(),
    ...tls,
  })
  .refine(hasWholePair, wholePair)
  .refine(
    (config) => !(config.token || config.tokenFile) || config.caFile || config.caData,
    'a token needs caFile or caData, or it would travel in the clear',
  );
export type GrpcConfig = z.output<typeof GrpcConfig>;

/** Reads the content of one of OCM's configuration files. `brokerHost` makes it MQTT's, and `url` gRPC's. */
export function parseConfig(value: unknown): MqttConfig | GrpcConfig {
  const has = (key: string): boolean => typeof value === 'object' && value !== null && key in value;
  if (!has('brokerHost') && !has('url')) throw new Error('expected brokerHost and topics for MQTT, or url for gRPC');
  const result = (has('brokerHost') ? MqttConfig : GrpcConfig).safeParse(value);
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) =>
    path.length ? `${path.join('.')}: ${message}` : message,
  );
  throw new Error(faults.join('; '));
}
