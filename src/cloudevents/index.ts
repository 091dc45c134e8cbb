export type { ManifestBundle, ManifestBundleStatus } from '../types/manifest-bundle.js';
export {
  AgentClient,
  type AgentOptions,
  type AgentStore,
  type HeldStatus,
  type Origin,
  type ReceivedSpec,
} from './agent/client.js';
export type { Client } from './client.js';
export type { Codec, Metadata } from './codec.js';
export type { BadEvent, CloudEvent, EventType } from './event.js';
export type { ReceivedEvent, ClientOptions, BrokerConnection } from './broker-connection.js';
export { manifestBundles } from './manifest-bundles.js';
export { SourceClient, type SourceOptions } from './source/client.js';
export type { Change, Contact, ReceivedStatus, ResourceAddress } from './source/messages.js';
export type { Outgoing, Pace, ResourceRecord, SourceStore } from './source/store.js';
export type { Endpoint, Transport, TransportSignal } from './transport.js';
export { createTransport, loadTransport } from './transports/load.js';
