export { admit } from './admit.js';
export { cacheOf, type TestCache } from './cache-of.js';
export { Recorder, type Scripted } from './recorder.js';
export { RecordingClient, type RecordedWrite, type RecordingOptions } from './recording-client.js';
export { TestSource } from './test-source.js';
export { VirtualTime } from './virtual-time.js';

export type { ApiRelay, Fault, RelayedRequest, RequestFilter } from './api-relay.js';
export { ControlPlane, type ControlPlaneOptions, type CrdSource, type KubeconfigOptions } from './control-plane.js';
export type { ControllerManager, ControllerManagerOptions } from './controller-manager.js';
export { eventually, type EventuallyOptions } from './eventually.js';
export type { StandIn, StandInOptions } from './deployment-stand-in.js';
export type { ProgramOptions } from './programs.js';
export type { RunOptions } from './run-program.js';
export { sweep, type Lifeline, type SweepOptions, type Swept } from './sweep.js';
