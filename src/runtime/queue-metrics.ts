import type { Registry } from 'prom-client';
import { DeadlineError } from '../graph/deadline.js';
import type { Graph } from '../graph/graph.js';
import { isFailure, type Outcome } from '../graph/outcome.js';
import { RetryQueue } from '../graph/retry-queue.js';
import { histogram } from '../types/histogram.js';
import { isBug } from './log.js';
import { scraped, type Sample } from './metrics.js';

const results = ['success', 'error', 'requeue', 'requeue_after'] as const;
type Tally = Record<(typeof results)[number] | 'terminal' | 'panics' | 'timeouts', number>;

/** controller-runtime's buckets, so that its dashboards' quantiles hold. */
const reconcileBuckets = [
  0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.25, 1.5, 1.75, 2,
  2.5, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 9, 10, 15, 20, 25, 30, 40, 50, 60,
];
const queueBuckets = [1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1, 10, 100, 1000];

/** Each queue is a controller and a work queue, under the names that controller-runtime's dashboards expect. */
export function measureQueues(registry: Registry, graph: Graph): void {
  const tallies = new Map<RetryQueue, Tally>();
  const [reconcileTimes, waitTimes, workTimes] = [
    histogram(registry, {
      name: 'controller_runtime_reconcile_time_seconds',
      help: 'Time per run.',
      buckets: reconcileBuckets,
    }),
    histogram(registry, {
      name: 'workqueue_queue_duration_seconds',
      help: 'Time that keys waited.',
      buckets: queueBuckets,
    }),
    histogram(registry, { name: 'workqueue_work_duration_seconds', help: 'Time per run.', buckets: queueBuckets }),
  ];

  graph.starts.subscribe((vertex) => {
    if (!(vertex instanceof RetryQueue)) return;
    const queue = vertex as RetryQueue;
    const tally = { success: 0, error: 0, requeue: 0, requeue_after: 0, terminal: 0, panics: 0, timeouts: 0 };
    const [controller, named] = [{ controller: queue.id }, { name: queue.id, controller: queue.id }];
    tallies.set(queue, tally);
    const [reconcileTime, waitTime, workTime] = [reconcileTimes(controller), waitTimes(named), workTimes(named)];
    queue.runs.subscribe({
      next({ outcome, waited, took }) {
        count(tally, outcome);
        reconcileTime.observe(took / 1000);
        waitTime.observe(waited / 1000);
        workTime.observe(took / 1000);
      },
    });
  });

  const perQueue = (
    name: string,
    help: string,
    extra: string[],
    read: (queue: RetryQueue, tally: Tally) => Sample[],
  ): void => {
    const own = name.startsWith('workqueue') ? ['name', 'controller'] : ['controller'];
    scraped(registry, { name, help, labelNames: [...own, ...extra] }, () =>
      [...tallies].flatMap(([queue, tally]) => {
        const labels = Object.fromEntries(own.map((label) => [label, queue.id]));
        return read(queue, tally).map(([more, value]): Sample => [{ ...labels, ...more }, value]);
      }),
    );
  };
  const single = (name: string, help: string, read: (queue: RetryQueue, tally: Tally) => number): void =>
    perQueue(name, help, [], (queue, tally) => [[{}, read(queue, tally)]]);
  const elapsed = (queue: RetryQueue): number[] => queue.active().map((run) => run.elapsed / 1000);

  perQueue('controller_runtime_reconcile_total', 'Runs, by result.', ['result'], (_, tally) =>
    results.map((result) => [{ result }, tally[result]]),
  );
  single('controller_runtime_reconcile_errors_total', 'Runs that failed.', (_, tally) => tally.error);
  single(
    'controller_runtime_terminal_reconcile_errors_total',
    'Runs that failed for good.',
    (_, tally) => tally.terminal,
  );
  single(
    'controller_runtime_reconcile_panics_total',
    'Runs that met a bug, such as a TypeError.',
    (_, tally) => tally.panics,
  );
  single('controller_runtime_reconcile_timeouts_total', 'Runs that passed a deadline.', (_, tally) => tally.timeouts);
  single('controller_runtime_active_workers', 'Runs under way.', (queue) => queue.active().length);
  single('controller_runtime_max_concurrent_reconciles', 'The most runs at once.', (queue) => queue.workers);
  perQueue('workqueue_depth', 'Keys that wait.', ['priority'], (queue) =>
    [...new Map([[0, 0], ...queue.depths()])].map(([priority, depth]) => [{ priority: String(priority) }, depth]),
  );
  single('workqueue_adds_total', 'Times that a key became due.', (queue) => queue.totals.adds);
  single('workqueue_retries_total', 'Times that a key was put on a timer.', (queue) => queue.totals.retries);
  single('workqueue_unfinished_work_seconds', 'Time spent in the runs under way.', (queue) =>
    elapsed(queue).reduce((sum, seconds) => sum + seconds, 0),
  );
  single('workqueue_longest_running_processor_seconds', 'Age of the oldest run.', (queue) =>
    Math.max(0, ...elapsed(queue)),
  );
}

function count(tally: Tally, outcome: Outcome): void {
  if (outcome.type === 'done') tally.success++;
  else if (!isFailure(outcome)) tally[outcome.after > 0 ? 'requeue_after' : 'requeue']++;
  else {
    tally.error++;
    if (outcome.type === 'terminal') tally.terminal++;
    // An extension point wraps an error, to name the subject where it began.
    const errors = [outcome.error, outcome.error.cause];
    if (errors.some(isBug)) tally.panics++;
    if (errors.some((error) => error instanceof DeadlineError)) tally.timeouts++;
  }
}
