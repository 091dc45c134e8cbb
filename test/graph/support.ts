import { RetryQueue } from '../../src/index.js';
import { Recorder } from '../../src/testing/recorder.js';
import { VirtualTime } from '../../src/testing/virtual-time.js';

export function recordingLog(lines = [], bound = {}) {
  const at = (level) => (fields, message) =>
    lines.push({ level, ...bound, ...(message === undefined ? { message: fields } : { ...fields, message }) });
  const child = (fields) => recordingLog(lines, { ...bound, ...fields });
  return { lines, child, debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}

/** A queue that leads to a recorder, on virtual time. */
export function queued(options = {}, script = []) {
  const time = new VirtualTime();
  const queue = new RetryQueue('queue', { ...options, scheduler: time });
  return { time, queue, sink: queue.to(new Recorder({ script, scheduler: time })) };
}

/** A store that has not synced until it is told to. */
export function slowStore(objects) {
  const store = { name: 'slow', synced: false, get: (key) => objects[key] };
  store.whenSynced = new Promise((resolve) => (store.sync = () => resolve((store.synced = true))));
  return store;
}

export const boom = new Error('boom');

/** `WEIR_TEST_SEED` tries other cases. A failure prints its seed. */
export const seeded = { seed: Number(process.env.WEIR_TEST_SEED ?? 20_261_225), numRuns: 150 };
