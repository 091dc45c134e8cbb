import { isDeepStrictEqual } from 'node:util';
import { Subject, type Context, type Forget, type StatusChange, type StatusEvent } from '../../index.js';
import { clusterOf, entryNameAt } from '../../slices/set.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import type { StoppedSet } from './catch-stops.js';
import { isSameSet } from './gather-set.js';
import { layoutOf, type ObjectReport, type SetReport } from './rules/set-report.js';
import { wholeSet, type Outline, type SetStatus } from './rules/status.js';

export type SetEvent = StatusEvent<SetStatus> | Forget;

/** What the fold has been told about one set. */
interface LastReported {
  head: ResourceSlice;
  outline: Omit<Outline, 'urgent'> | undefined;
  readonly objects: Map<string, ObjectReport>;
  running: boolean;
  /** The end of this sync is worth a write that skips the throttle. */
  urgent: boolean;
  ready: boolean;
}

/** Tells the status fold what has changed about a set. A run that changes nothing tells it nothing. */
export class ReportSet extends Subject<SetReport | StoppedSet | Forget, SetEvent> {
  readonly #reported = new Map<string, LastReported>();

  constructor() {
    super('report set');
  }

  protected handle(event: SetReport | StoppedSet | Forget, context: Context): void {
    const { key } = event;
    const send = (setEvent: SetEvent): void => void this.emit(setEvent, context);
    // For a set that was never applied here, what the fold holds came from the fleet graph, and has to stay.
    if ('type' in event) return this.#reported.delete(key) ? send(event) : undefined;

    const { head } = event;
    let reported = this.#reported.get(key);
    if (!reported || !isSameSet(reported.head, head)) {
      send({ type: 'forget', key });
      reported = { head, outline: undefined, objects: new Map(), running: false, urgent: false, ready: false };
      this.#reported.set(key, reported);
    }
    // The fleet reports on a remote set, also while its objects are still being removed here.
    if (clusterOf(head)) return;
    if (head.metadata.generation !== reported.head.metadata.generation)
      Object.assign(reported, { head, outline: undefined, running: false });

    const revision = head.metadata.generation ?? 0;
    const report = 'stoppedBy' in event ? stoppedReport(event, reported) : event;
    for (const change of changesFor(report, reported)) {
      if (!reported.running) send({ type: 'start', key, revision });
      reported.running = change.type !== 'finish';
      send({ ...change, key, revision });
    }
  }
}

function* changesFor(report: SetReport, reported: LastReported): Generator<StatusChange<SetStatus>> {
  const { layout, objects, syncing, finished } = report;
  if (layout && !isDeepStrictEqual(layout, { slices: reported.outline?.slices, added: reported.outline?.added })) {
    [reported.outline, reported.urgent] = [layout, true];
    yield { type: 'state', object: wholeSet, state: { ...layout, urgent: false } };
  }
  if (syncing) {
    reported.urgent = true;
    yield { type: 'start', repair: true };
  }
  for (const [object, next] of objects) {
    const last = reported.objects.get(object);
    if (last === next) continue;
    reported.objects.set(object, next);
    const { status, error, stage = 'apply' } = next;
    if (status && !isDeepStrictEqual(status, last?.status)) yield { type: 'state', object, state: status };
    // The fold starts with the stored errors of objects that have left the set.
    const hadError = last ? last.error !== undefined : stage === 'prune';
    if (hadError && (last?.error !== error || !last))
      yield { type: 'clear', stage: last ? (last.stage ?? 'apply') : stage, object };
    if (error !== undefined && error !== last?.error) yield { type: 'error', stage, object, message: error };
  }
  if (finished) yield* finish(report, reported);
}

function* finish({ objects, finished }: SetReport, reported: LastReported): Generator<StatusChange<SetStatus>> {
  const hold = finished?.hold;
  const gone = [...reported.objects.keys()].filter((object) => !objects.has(object));
  if (gone.includes(wholeSet)) yield { type: 'clear', stage: 'apply', object: wholeSet };
  for (const object of gone) reported.objects.delete(object);
  const isSameHold = isDeepStrictEqual(hold, reported.outline!.hold);
  if (!reported.running && gone.length === 0 && isSameHold) return;

  const ready = !hold && [...objects.values()].every(({ status, error }) => error === undefined && status?.ready);
  // Objects that become ready one by one are a steady stream, and are throttled until the set's own answer changes.
  const urgent = reported.urgent || !isSameHold || ready !== reported.ready;
  Object.assign(reported, { outline: { ...reported.outline, hold }, urgent: false, ready });
  yield { type: 'state', object: wholeSet, state: { ...reported.outline!, urgent } };
  yield { type: 'finish', objects: [wholeSet, ...objects.keys()] };
}

/** The entries stay as they were last reported for this generation. With no such report, nothing is known of them. */
function stoppedReport({ key, head, parts, stoppedBy }: StoppedSet, reported: LastReported): SetReport {
  const objects = new Map(reported.outline ? reported.objects : []);
  if (stoppedBy instanceof Error) objects.set(wholeSet, { error: stoppedBy.message });
  else objects.delete(wholeSet);
  const slices = reported.outline?.slices ?? layoutOf([...parts, head], entryNameAt);
  const finished = { hold: stoppedBy instanceof Error ? undefined : stoppedBy };
  return { key, head, layout: { slices, added: reported.outline?.added ?? [] }, objects, finished };
}
