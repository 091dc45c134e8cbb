// A client knows nothing of graphs, but a run hands it its signal. That is enough to tell whose write it is.

interface Run {
  wrote?: { count: number; first: string[] };
}

const runs = new WeakMap<AbortSignal, Run>();
const mostListed = 20;

/** Remembers which run a signal belongs to, and returns the signal. */
export function linkSignalToRun(signal: AbortSignal, run: Run | undefined): AbortSignal {
  if (run) runs.set(signal, run);
  return signal;
}

/** Adds a write to the record of the run that a signal belongs to, if it belongs to one. */
export function noteWrite(signal: AbortSignal | undefined, write: string): void {
  const run = signal && runs.get(signal);
  if (!run) return;
  const wrote = (run.wrote ??= { count: 0, first: [] });
  if (wrote.count++ < mostListed) wrote.first.push(write);
}
