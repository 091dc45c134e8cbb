import type { ServiceDefinition } from '@grpc/grpc-js';
import { fromJSON } from '@grpc/proto-loader';

interface Api {
  group: string;
  version: string;
  kind: string;
}

/** `value` is JSON text. */
export interface Typed {
  type: string;
  value: string;
}

interface Deprecated {
  deprecation: { message: string } | null;
}

export interface PackageMessage extends Deprecated {
  channels: ({ name: string } & Deprecated)[];
  defaultChannelName: string;
}

/** One bundle in one channel. */
export interface BundleMessage extends Deprecated {
  csvName: string;
  packageName: string;
  channelName: string;
  csvJson: string;
  object: string[];
  bundlePath: string;
  providedApis: Api[];
  requiredApis: Api[];
  version: string;
  skipRange: string;
  dependencies: Typed[];
  properties: Typed[];
  replaces: string;
  skips: string[];
}

/** Fields are numbered from 1 in the order given. Each is `name`, or `name:Type`, with `[]` after it if repeated. */
function message(...declarations: string[]) {
  const fields = declarations.map((declaration, index) => {
    const [name, type = 'string'] = declaration.replace('[]', '').split(':');
    return [name!, { id: index + 1, type, ...(declaration.endsWith('[]') && { rule: 'repeated' }) }] as const;
  });
  return { fields: Object.fromEntries(fields) };
}

const method = (requestType: string, responseType: string) => ({ requestType, responseType, comment: '' });

const api = {
  Registry: {
    methods: {
      GetPackage: method('GetPackageRequest', 'Package'),
      GetBundle: method('GetBundleRequest', 'Bundle'),
      ListBundles: { ...method('ListBundlesRequest', 'Bundle'), responseStream: true },
    },
  },
  GetPackageRequest: message('name'),
  GetBundleRequest: message('pkgName', 'channelName', 'csvName'),
  ListBundlesRequest: message(),
  Package: message('name', 'channels:Channel[]', 'defaultChannelName', 'deprecation:Deprecation'),
  Channel: message('name', 'csvName', 'deprecation:Deprecation'),
  Bundle: message(
    ...['csvName', 'packageName', 'channelName', 'csvJson', 'object[]', 'bundlePath'],
    ...['providedApis:Api[]', 'requiredApis:Api[]', 'version', 'skipRange', 'dependencies:Typed[]'],
    ...['properties:Typed[]', 'replaces', 'skips[]', 'deprecation:Deprecation'],
  ),
  Api: message('group', 'version', 'kind'),
  Typed: message('type', 'value'),
  Deprecation: message('message'),
};

/** The part of operator-registry's `api.Registry` that resolving and installing need. */
export const registryService = fromJSON({ nested: { api: { nested: api } } }, { defaults: true })[
  'api.Registry'
] as ServiceDefinition;
