import { Server, ServerCredentials, status } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { join } from 'node:path';
import { promisify } from 'node:util';

const service = loadSync(join(import.meta.dirname, 'registry.proto'))['api.Registry'];

/** The messages with which a registry server would serve these documents of a file-based catalog. */
export function messagesOf(documents) {
  const all = (schema) => documents.filter((document) => document.schema === schema);
  const packages = all('olm.package').map(({ name, defaultChannel }) => ({
    name,
    defaultChannelName: defaultChannel,
    channels: all('olm.channel').filter((channel) => channel.package === name),
  }));
  const bundles = all('olm.channel').flatMap((channel) =>
    channel.entries.map(({ name, ...edges }) => {
      const { image, properties } = all('olm.bundle').find((bundle) => bundle.name === name);
      const values = (type) => properties.filter((property) => property.type === type).map(({ value }) => value);
      return {
        ...edges,
        csvName: name,
        packageName: channel.package,
        channelName: channel.name,
        bundlePath: image,
        version: values('olm.package')[0].version,
        providedApis: values('olm.gvk'),
        requiredApis: values('olm.gvk.required'),
        dependencies: values('olm.package.required').map(({ packageName, versionRange }) => {
          return { type: 'olm.package', value: JSON.stringify({ packageName, version: versionRange }) };
        }),
        properties: properties
          .filter(({ type }) => type !== 'olm.bundle.object')
          .map(({ type, value }) => ({ type, value: JSON.stringify(value) })),
        object: values('olm.bundle.object').map(({ data }) => Buffer.from(data, 'base64').toString()),
      };
    }),
  );
  return { packages, bundles };
}

export async function serveRegistry({ packages, bundles }, port = 0) {
  const answer = (reply, found) => reply(found ? null : { code: status.UNKNOWN, details: 'not found' }, found);
  const server = new Server();
  server.addService(service, {
    ListBundles(call) {
      for (const bundle of bundles) call.write(bundle.bundlePath ? { ...bundle, object: [] } : bundle);
      call.end();
    },
    GetPackage({ request }, reply) {
      const named = ({ name }) => name === request.name;
      answer(reply, packages.find(named));
    },
    GetBundle({ request: { pkgName, channelName, csvName } }, reply) {
      const named = (one) => one.packageName === pkgName && one.channelName === channelName && one.csvName === csvName;
      answer(reply, bundles.find(named));
    },
  });
  port = await promisify(server.bindAsync.bind(server))(`127.0.0.1:${port}`, ServerCredentials.createInsecure());
  return { port, address: `127.0.0.1:${port}`, stop: () => server.forceShutdown() };
}
