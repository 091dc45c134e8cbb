import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';

/** The release of client-node, and the start of its config.js's SHA-256, for which the stubs below were checked. */
const checked = '1.4.0 810ad6c475e7a5b4';

/** KubeConfig uses these only in makeApiClient and applyToFetchOptions, which Weir never calls. */
const stubs = `
function leftOut() { throw new Error("Weir's build leaves out the API clients of @kubernetes/client-node."); }
export { leftOut as createConfiguration, leftOut as ServerConfiguration, leftOut as Headers };`;

/**
 * An esbuild plugin that bundles client-node's KubeConfig without the generated API clients, which are most of its
 * weight. That rests on the package's insides, so the build fails if they are not the ones that were checked.
 */
export const withoutApiClients = {
  name: 'without-api-clients',
  setup({ onResolve, onLoad }) {
    const config = /client-node[\\/]dist[\\/]config\.js$/;
    onLoad({ filter: config }, async ({ path }) => {
      const { version } = JSON.parse(await readFile(join(path, '../../package.json'), 'utf8'));
      const found = `${version} ${createHash('sha256')
        .update(await readFile(path))
        .digest('hex')
        .slice(0, 16)}`;
      if (found === checked) return undefined;
      return failure(
        `@kubernetes/client-node has changed from "${checked}" to "${found}". Check that KubeConfig's applyToHTTPSOptions ` +
          'still needs neither gen/index.js nor node-fetch, and then change `checked` in scripts/without-api-clients.js.',
      );
    });
    onResolve({ filter: /^(\.\/gen\/index\.js|node-fetch)$/ }, ({ importer }) =>
      config.test(importer) ? { path: 'stubs', namespace: 'stubs' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'stubs' }, () => ({ contents: stubs }));
    onLoad({ filter: /client-node[\\/]dist[\\/]gen[\\/]index\.js$/ }, () =>
      failure("client-node's API clients would be bundled. Import only types from it, or src/kube/client-node.ts."),
    );
  },
};

const failure = (text) => ({ errors: [{ text }] });
