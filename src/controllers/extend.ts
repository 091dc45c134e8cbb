import { NEVER } from 'rxjs';
import { source, type Manager } from '../index.js';
import type { ExtensionPoints } from './extension.js';
import type { SetChange, SetObjects, SetResult } from './slices/index.js';
import type { Hop, Rendering, SubscriptionResult } from './subscriptions/index.js';

export interface ExtensionContext {
  readonly manager: Manager;
  readonly subscriptions: ExtensionPoints<Hop, Rendering, SubscriptionResult>;
  readonly slices: ExtensionPoints<SetChange, SetObjects, SetResult>;
}

/** Adds subjects to the controller's graphs. It is called once, and awaited, before the manager starts. */
export type Extension = (context: ExtensionContext) => unknown;

/** Calls the extensions in order. A graph that this process does not run still takes their subjects, with a warning. */
export async function extend(
  manager: Manager,
  graphs: Partial<Omit<ExtensionContext, 'manager'>>,
  extensions: readonly Extension[] = [],
): Promise<void> {
  const subscriptions = graphs.subscriptions ?? notRunning(manager, 'subscriptions');
  const slices = graphs.slices ?? notRunning(manager, 'slices');
  for (const extension of extensions) await extension({ manager, subscriptions, slices });
}

function notRunning<Gated, Transformed, Result>(
  { log }: Manager,
  graph: string,
): ExtensionPoints<Gated, Transformed, Result> {
  const warn = (what: string): void =>
    log.warn(`${what} has no effect in this process, which does not run the ${graph} controller.`);
  const results = source<Result>(`no ${graph} results`, NEVER);
  return {
    gate: (subject) => warn(`The gate "${subject.name}"`),
    transform: (subject) => warn(`The transform "${subject.name}"`),
    results,
  };
}
