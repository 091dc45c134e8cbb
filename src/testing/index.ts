export { cacheOf, type TestCache } from './cache-of.js';
export { Recorder, type Scripted } from './recorder.js';
export { TestSource } from './test-source.js';
export { VirtualTime } from './virtual-time.js';

export type { ApiRelay, Fault, RelayedRequest } from './api-relay.js';
export { ControlPlane, type ControlPlaneOptions } from './control-plane.js';
export { eventually } from './eventually.js';
export type { StandIn, StandInOptions } from './deployment-stand-in.js';
export { sweep, type Lifeline, type SweepOptions } from './sweep.js';
