// The only run-time import of client-node. The build bundles this file, which leaves the generated models out.
export { KubeConfig } from '@kubernetes/client-node/dist/config.js';
