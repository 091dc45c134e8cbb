import { kind, type Kind } from './kind.js';
import type { KubeObject } from './object.js';

/** One with a `service` hands its API to another server. */
export type APIService = KubeObject & { spec?: { service?: object } };

export const APIService: Kind<APIService> = kind({
  group: 'apiregistration.k8s.io',
  version: 'v1',
  kind: 'APIService',
  scope: 'Cluster',
});
