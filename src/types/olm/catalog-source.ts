import { z } from 'zod';
import { Condition } from '../conditions.js';
import { defineKind } from '../custom-kind.js';
import type { ObjectOf } from '../kind.js';
import { olm, Strings, Time } from './common.js';

const spec = z.object({
  sourceType: z.string().describe('`grpc` for an image or an address, `configmap` or `internal` for a ConfigMap.'),
  image: z.string().optional().describe('A catalog image. It is used in preference to `address`.'),
  address: z.string().optional().describe('The `host:port` of a registry gRPC server.'),
  configMap: z.string().optional().describe('A ConfigMap in this namespace that holds the catalog.'),
  secrets: Strings.optional().describe('Pull secrets in this namespace, for the catalog image and its bundle images.'),
  priority: z.int().optional().describe('Among catalogs that offer a dependency, the highest comes first.'),
  updateStrategy: z
    .object({
      registryPoll: z
        .object({ interval: z.string().optional().describe('How often to look for a new image, such as `60m`.') })
        .optional(),
    })
    .optional(),
  grpcPodConfig: z
    .looseObject({
      extractContent: z
        .object({
          catalogDir: z.string().describe('The folder of the image that holds the catalog.'),
          cacheDir: z.string().optional(),
        })
        .optional(),
    })
    .optional()
    .describe('Weir runs no catalog pod, so only `extractContent.catalogDir` has an effect.'),
  displayName: z.string().optional(),
  description: z.string().optional(),
  publisher: z.string().optional(),
  icon: z.object({ base64data: z.string(), mediatype: z.string() }).optional(),
});

const status = z.object({
  reason: z.string().optional(),
  message: z.string().optional().describe('Why the catalog cannot be read.'),
  connectionState: z
    .object({
      lastObservedState: z.string().describe('`READY` once the catalog has been read.'),
      address: z.string().optional(),
      lastConnect: Time.optional(),
    })
    .optional(),
  latestImageRegistryPoll: Time.optional(),
  configMapReference: z
    .object({
      name: z.string(),
      namespace: z.string(),
      uid: z.string().optional(),
      resourceVersion: z.string().optional(),
      lastUpdateTime: Time.optional(),
    })
    .optional(),
  registryService: z
    .object({
      protocol: z.string(),
      serviceName: z.string(),
      serviceNamespace: z.string(),
      port: z.string(),
      createdAt: Time,
    })
    .partial()
    .optional(),
  conditions: z.array(Condition).optional(),
});

export type CatalogSource = ObjectOf<typeof CatalogSource>;
export const CatalogSource = defineKind({
  ...olm,
  version: 'v1alpha1',
  kind: 'CatalogSource',
  shortNames: ['catsrc'],
  columns: [
    { name: 'Display', jsonPath: '.spec.displayName' },
    { name: 'Type', jsonPath: '.spec.sourceType' },
    { name: 'Publisher', jsonPath: '.spec.publisher' },
    { name: 'Age', jsonPath: '.metadata.creationTimestamp', type: 'date' },
  ],
  spec: spec.describe('Where a catalog of operators is read from.'),
  status,
});
