import { z } from 'zod';
import { defineKind } from '../custom-kind.js';
import type { ObjectOf } from '../kind.js';
import { StringMap, Strings } from './common.js';

const texts = <Name extends string>(...names: Name[]) =>
  z.object(Object.fromEntries(names.map((name) => [name, z.string()])) as Record<Name, z.ZodString>).partial();

const Link = texts('name', 'url');
const apis = z.array(texts('name', 'group', 'version', 'kind', 'displayName', 'description'));
const Apis = z.object({ owned: apis, required: apis }).partial();
const deprecation = z.object({ message: z.string() }).optional();

export const CsvDescription = z
  .object({
    displayName: z.string(),
    version: z.string(),
    provider: Link,
    annotations: StringMap,
    keywords: Strings,
    links: z.array(Link),
    maintainers: z.array(texts('name', 'email')),
    maturity: z.string(),
    description: z.string(),
    installModes: z.array(z.object({ type: z.string(), supported: z.boolean() })),
    customresourcedefinitions: Apis,
    apiservicedefinitions: Apis,
    nativeApis: z.array(texts('group', 'version', 'kind')),
    minKubeVersion: z.string(),
    relatedImages: Strings,
  })
  .partial();
export type CsvDescription = z.output<typeof CsvDescription>;

const entry = z.object({
  name: z.string(),
  version: z.string().optional(),
  deprecation,
  replaces: z.string().optional(),
  skips: Strings.optional(),
  skipRange: z.string().optional(),
});

const channel = z.object({
  name: z.string(),
  currentCSV: z.string().describe('The head of the channel.'),
  currentCSVDesc: CsvDescription.optional().describe('What the catalog says of the head.'),
  deprecation,
  entries: z.array(entry).describe('Its versions, highest first, each with what it upgrades from.'),
});
export type PackageChannel = z.output<typeof channel>;

const declared = defineKind({
  group: 'packages.operators.coreos.com',
  version: 'v1',
  kind: 'PackageManifest',
  columns: [
    { name: 'Catalog', jsonPath: '.status.catalogSourceDisplayName' },
    { name: 'Age', jsonPath: '.metadata.creationTimestamp', type: 'date' },
    { name: 'Source', jsonPath: '.status.catalogSource', priority: 1 },
    { name: 'Default channel', jsonPath: '.status.defaultChannel', priority: 1 },
  ],
  spec: z.object({}).optional(),
  status: z
    .object({
      catalogSource: z.string(),
      catalogSourceNamespace: z.string(),
      catalogSourceDisplayName: z.string(),
      catalogSourcePublisher: z.string(),
      packageName: z.string().describe("What a Subscription's `spec.name` takes."),
      provider: Link.optional(),
      deprecation,
      defaultChannel: z.string(),
      channels: z.array(channel),
    })
    .describe('One package of a catalog. Weir writes it, and undoes edits.'),
});

export type PackageManifest = ObjectOf<typeof declared>;
/** It is all status, and has one writer. Without the subresource it takes one request, and is never seen empty. */
export const PackageManifest: typeof declared = {
  ...declared,
  crd() {
    const crd = declared.crd();
    for (const version of crd.spec.versions) delete version.subresources;
    return crd;
  },
};
