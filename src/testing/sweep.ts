import { once } from 'node:events';
import { messageOf } from '../types/errors.js';
import type { Kind } from '../types/kind.js';
import type { KubeObject } from '../types/object.js';
import type { ControlPlane } from './control-plane.js';
import { comparable, differences, readObjects, type State } from './end-state.js';
import { eventually } from './eventually.js';
import { CountedLifeline, never, type CutPoint, type Lifeline } from './lifeline.js';

export type { Lifeline };

/** A `Manager` is one. */
export interface Swept {
  /** Should resolve once the controller has read the cluster. */
  start(): Promise<unknown>;
  /** May be called before `start` has resolved. */
  stop(): Promise<unknown>;
}

export interface SweepOptions {
  /** Each round begins with the objects that it holds when `sweep` is called. */
  plane: ControlPlane;
  /** Further clusters that the story reaches. They too are put back and compared. */
  otherPlanes?: readonly ControlPlane[];
  /** Every object of these kinds is compared, but for Events and what the API server makes for itself. */
  kinds: readonly Kind[];
  /** Gives the controller its work, before it starts. If it returns something running, that is stopped after the round. */
  change(): Promise<Pick<Swept, 'stop'> | void>;
  /** Makes a new controller, which the sweep starts and stops. */
  controller(lifeline: Lifeline): Swept | Promise<Swept>;
  /** Throws or returns `false` until the last of the work is done. */
  finished(): unknown;
  /** Edits what rightly differs between runs, such as a generated key, out of an object. */
  normalize?(object: KubeObject): void;
  /** Reads whatever else is to be compared, by name. `change` has to reset it. */
  outside?(): Record<string, unknown> | Promise<Record<string, unknown>>;
  /** Milliseconds that each controller has to finish. Default 45,000. */
  timeout?: number;
}

/**
 * Runs a controller through one change undisturbed. Then, for each of its writes in turn, goes back, cuts it off after
 * that write and lets a new one finish. Rejects at the first round that ends in another state. Resolves with the write
 * after which each round was cut, and leaves the clusters as the last round did.
 */
export async function sweep(options: SweepOptions): Promise<string[]> {
  const scenario = await Scenario.from(options);
  const undisturbed = await scenario.round(never).catch((error: unknown) => {
    throw new Error(`The undisturbed run did not finish: ${messageOf(error)}`, { cause: error });
  });
  if (undisturbed.writes.length === 0) throw new Error('The controller wrote nothing, so there is nothing to sweep.');

  const cuts: string[] = [];
  for (const [index, name] of undisturbed.writes.entries()) {
    // Writes that run side by side change places, so a write is known by its name. One that does not come again, as
    // when a name is generated, is known by its number.
    const repeats = (writes: readonly string[]): number => writes.filter((each) => each === name).length;
    const byName: CutPoint = (writes) => repeats(writes) === repeats(undisturbed.writes.slice(0, index + 1));
    const byNumber: CutPoint = (writes) => writes.length > index;
    const cutAt = async (point: CutPoint): Promise<string | undefined> =>
      (await scenario.round(point, undisturbed.state)).last;
    const cut = (await cutAt(byName)) ?? (await cutAt(byNumber));
    if (cut !== undefined) cuts.push(cut);
  }
  return cuts;
}

interface Round extends Pick<CountedLifeline, 'writes' | 'last'> {
  state: State;
}

class Scenario {
  private constructor(
    private readonly options: SweepOptions,
    private readonly read: () => Promise<State<KubeObject>>,
    private readonly before: State<KubeObject>,
    private readonly checkpoints: readonly (() => Promise<void>)[],
  ) {}

  static async from(options: SweepOptions): Promise<Scenario> {
    const planes = [options.plane, ...(options.otherPlanes ?? [])];
    const clients = planes.map(({ client }) => client);
    const read = (): Promise<State<KubeObject>> => readObjects(clients, options.kinds);
    return new Scenario(options, read, await read(), await Promise.all(planes.map((plane) => plane.checkpoint())));
  }

  async round(point: CutPoint, expected?: State): Promise<Round> {
    const { options } = this;
    await Promise.all(this.checkpoints.map((goBack) => goBack()));
    const peer = await options.change();
    const relay = await options.plane.relay();
    const lifeline = new CountedLifeline(relay, point);
    let stopped: Promise<unknown> | undefined;
    try {
      ({ stopped } = await this.#runController(lifeline, expected));
      // The cut can still come with what a controller writes as it stops.
      if (lifeline.last === undefined) await stopped;
      if (lifeline.last !== undefined) await this.#runSuccessor(expected);
      // Once more, since a controller can reach the right state and then leave it.
      return { writes: lifeline.writes, last: lifeline.last, state: await this.#checkedState(expected) };
    } catch (error) {
      throw expected ? failure(lifeline, error) : error;
    } finally {
      await stopped?.catch(() => undefined);
      await relay.close();
      await peer?.stop();
    }
  }

  /** A new controller finishes the work of the one that was cut off. */
  async #runSuccessor(expected: State | undefined): Promise<void> {
    const relay = await this.options.plane.relay();
    try {
      const { stopped } = await this.#runController(new CountedLifeline(relay, never), expected);
      await stopped;
    } finally {
      await relay.close();
    }
  }

  /** Runs a controller until it has finished or is cut off. One that is cut off may take its time to stop. */
  async #runController(lifeline: Lifeline, expected: State | undefined): Promise<{ stopped: Promise<unknown> }> {
    const { options } = this;
    const { signal } = lifeline;
    const controller = await options.controller(lifeline);
    const unlessCut = (error: unknown): void => {
      if (!signal.aborted) throw error;
    };
    const over = async (): Promise<boolean> => {
      if (signal.aborted) return true;
      if ((await options.finished()) === false) throw new Error('finished() is still false');
      await this.#checkedState(expected);
      return true;
    };
    try {
      await Promise.race([once(signal, 'abort'), controller.start().catch(unlessCut)]);
      await eventually(over, { timeout: options.timeout });
    } catch (error) {
      await controller.stop();
      await this.#checkedState(expected);
      throw error;
    }
    return { stopped: controller.stop().catch(unlessCut) };
  }

  /** The present state. Throws if it is not the expected one. */
  async #checkedState(expected: State | undefined): Promise<State> {
    const objects = await this.read();
    for (const object of Object.values(objects)) this.options.normalize?.(object);
    const state = { ...comparable(objects, this.before), ...structuredClone(await this.options.outside?.()) };
    const found = expected ? differences(state, expected) : [];
    if (found.length > 0) throw new Error(found.join('\n'));
    return state;
  }
}

function failure({ writes, last }: CountedLifeline, cause: unknown): Error {
  const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);
  const lines = [
    last === undefined
      ? 'Two undisturbed runs end differently. If they rightly do, edit the difference out with normalize:'
      : `Cut off after write ${writes.length}, ${last}, the controller does not end as an undisturbed one:`,
    ...indented(messageOf(cause).split('\n')),
    'Its writes until then:',
    ...indented(writes.map((write, index) => `${index + 1}. ${write}`)),
  ];
  return new Error(lines.join('\n'), { cause });
}
