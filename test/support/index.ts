export { eventually } from '../../src/testing/eventually.js';
export { freePort } from '../../src/testing/loopback.js';
export { mosquitto } from '../../src/testing/programs.js';
export { crdsOf, describeUnderBothCrds, useCluster, type Cluster, type CrdSet } from './cluster.js';
export { dataPath, describeWithData, hasData } from './data.js';
export { temporaryFolder } from './folder.js';
export { fromSource, root, run, runWeir, start, startWeir, type Started } from './process.js';
export { crane, useExtra, usePrograms } from './programs.js';
