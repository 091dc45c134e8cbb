import { gunzipSync } from 'node:zlib';
import { readCatalog } from '../../../src/olm/catalog/paths.js';
import { messagesOf, serveRegistry } from '../catalog/support/grpc-server.js';

/** Serves bundle folders or file-based catalogs, inlined, over gRPC. That is the one kind of catalog that OLM reads without a pod. */
export async function serveCatalog(paths: string[]) {
  const { archive } = await readCatalog(paths);
  const lines = gunzipSync(archive).toString().trim().split('\n');
  const { packages, bundles } = messagesOf(lines.map((line) => JSON.parse(line)));
  const isCsv = (manifest) => JSON.parse(manifest).kind === 'ClusterServiceVersion';
  // To OLM, a bundle that lists an API twice conflicts with itself.
  const distinct = (properties) => [...new Map(properties.map((each) => [each.type + each.value, each])).values()];
  const complete = (each) => ({ ...each, csvJson: each.object.find(isCsv), properties: distinct(each.properties) });
  return serveRegistry({ packages, bundles: bundles.map(complete) });
}
