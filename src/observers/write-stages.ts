import type { Context, Visited } from '../graph/context.js';
import { awaitCache } from '../graph/gather.js';
import { atLeastOne } from '../graph/limits.js';
import { failed, isFailure, mergeOutcomes, type Outcome } from '../graph/outcome.js';
import { Port } from '../graph/port.js';
import type { Output } from '../graph/vertex.js';
import { Subject } from '../graph/subject.js';
import type { Write, WriteResult } from './write.js';

/** An event that asks for writes: stage after stage, and those of one stage side by side. */
export interface Staged<W extends Write = Write> {
  readonly stages: readonly (readonly W[])[];
}

export interface Attempt<W extends Write = Write> {
  readonly write: W;
  readonly result: WriteResult;
}

/** The event, with the result of each of its writes, in their order. */
export type Written<Event extends Staged> = Event & {
  readonly attempts: readonly Attempt<Event['stages'][number][number]>[];
};

export interface WriteStagesOptions<Event extends Staged> {
  /** How many of one event's writes are under way at once. Default 16. */
  width?: number;
  /** Asked before each write. Once it says no, the rest are skipped. */
  isWanted?(event: Event, write: Event['stages'][number][number]): boolean;
  /** Whether later stages have to wait for another decision, given this result. A stale write always makes them. */
  interrupts?(write: Event['stages'][number][number], result: WriteResult): boolean;
  /** Whether a result has the object that the server answered with. Default true. Thousands of them are a lot to hold. */
  keepReplies?: boolean;
}

/** How far the writes of one event have come. */
interface Pass {
  /** Once true, no further write is sent. */
  stopped: boolean;
  readonly failedSequences: Set<string | undefined>;
  /** The reasons to run the key again, such as a stale write. Any of them stops the later stages. */
  readonly outcomes: Outcome[];
}

/**
 * Sends an event's writes to the observers behind `writes`, and then emits the event with the results. A write that
 * fails is data for the next vertex, which says whether to retry. After a stale one the key runs again.
 */
export class WriteStages<Event extends Staged> extends Subject<Event, Written<Event>> {
  readonly #writes = new Port<Write>(this, 'each');
  readonly writes: Output<Write> = this.#writes;
  readonly #progress = new Port<Written<Event>>(this, 'progress');
  /** Emits each result by itself as it comes, for reporting on a long run. */
  readonly progress: Output<Written<Event>> = this.#progress;
  readonly #width: number;

  constructor(
    name: string,
    private readonly options: WriteStagesOptions<Event> = {},
  ) {
    super(name);
    this.#width = atLeastOne(options.width ?? 16, 'width');
  }

  protected async handle(event: Event, context: Context): Promise<Outcome> {
    const pass: Pass = { stopped: false, failedSequences: new Set(), outcomes: [] };
    const attempts: Attempt[] = [];
    for (const stage of event.stages) {
      for (const { write, result } of await this.#sendStage(event, stage, pass, context)) {
        attempts.push({ write, result });
        if (result.type === 'failed') pass.failedSequences.add(write.sequence);
        pass.stopped ||= this.options.interrupts?.(write, result) === true;
      }
      pass.stopped ||= pass.outcomes.length > 0;
    }
    return mergeOutcomes([await this.emit({ ...event, attempts }, context), ...pass.outcomes]);
  }

  async #sendStage(event: Event, stage: readonly Write[], pass: Pass, context: Context): Promise<Attempt[]> {
    const attempts = stage.map((write): Attempt => ({ write, result: { type: 'skipped' } }));
    const pending = stage.entries();
    const worker = async (): Promise<void> => {
      for (const [index, write] of pending) {
        if (pass.failedSequences.has(write.sequence)) continue;
        pass.stopped ||= context.signal.aborted || !this.#isWanted(event, write, pass);
        if (pass.stopped) return;
        const attempt = (attempts[index] = { write, result: await this.#send(write, pass, context) });
        await this.#progress.emit({ ...event, attempts: [attempt] }, context.with());
      }
    };
    await Promise.all(Array.from({ length: Math.min(this.#width, stage.length) }, worker));
    return attempts;
  }

  /** A throw must not end the run while other writes are under way, or they could overlap the key's next run. */
  #isWanted(event: Event, write: Write, pass: Pass): boolean {
    try {
      return this.options.isWanted?.(event, write) !== false;
    } catch (error) {
      pass.outcomes.push(failed(error));
      return false;
    }
  }

  async #send(write: Write, pass: Pass, context: Context): Promise<WriteResult> {
    let reply: WriteResult | undefined;
    const visited: Visited = [];
    const onReply = (result: unknown): unknown => (reply = result as WriteResult);
    const outcome = await this.#writes.emit(write, context.with({ onReply, visited }));
    if (isFailure(outcome)) return { type: 'failed', error: outcome.error };
    if (outcome.type === 'requeue' || outcome.hold) {
      pass.outcomes.push(outcome);
      return reply ?? { type: 'skipped' };
    }
    if (reply?.type === 'stale') pass.outcomes.push(awaitCache);
    if (reply?.type === 'written' && this.options.keepReplies === false) return { type: 'written', object: undefined };
    if (reply) return reply;
    if (!visited.some(({ role }) => role === 'observer'))
      return { type: 'failed', error: new Error(`No observer behind "${this.id}" took the ${write.verb}.`) };
    // An observer that does not reply, such as a test's recorder, has written the object as it was given.
    return { type: 'written', object: write.verb === 'delete' ? undefined : write.object };
  }
}
