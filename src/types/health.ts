/** `Unknown` is for an object that says nothing of itself. */
export type Health = 'Failed' | 'Paused' | 'Progressing' | 'Unknown' | 'Ready';

/** Worst first. */
export const healths: readonly Health[] = ['Failed', 'Paused', 'Progressing', 'Unknown', 'Ready'];

/** How one object is doing. `weir status -o json` prints these, so fields may be added but never changed. */
export interface ObjectHealth {
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string | undefined;
  /** The cluster of a fleet to which its children are delivered. */
  readonly cluster?: string | undefined;
  /** For an operator on such a cluster: the one that its set holds, which runs there once the set is ready. */
  readonly version?: string | undefined;
  /** For a cluster: when the hub last had an event from it. */
  readonly lastHeard?: string | undefined;
  /** For a line that sums another object of its namespace up, as that of an operator on a cluster does its set. */
  readonly standsFor?: { readonly kind: string; readonly name: string } | undefined;
  readonly health: Health;
  /** The object's own word for its state. */
  readonly state: string;
  /** Causes and remedies, the most important first. */
  readonly messages: readonly string[];
  /** What it has led to. */
  readonly children: readonly ObjectHealth[];
}

/** The worst health among some objects. */
export function healthOf(objects: readonly Pick<ObjectHealth, 'health'>[]): Health {
  return healths.find((health) => objects.some((object) => object.health === health)) ?? 'Ready';
}

/** One line on why an object is not ready: its own first message, or else that of the child that holds it back. */
export function causeOf({ health, messages: [first, second], children }: ObjectHealth): string | undefined {
  if (health === 'Ready') return undefined;
  // A message that ends in a colon only counts the errors that follow it.
  if (first !== undefined && !first.endsWith(':')) return first;
  if (second !== undefined) return `${first} ${second}`;
  for (const child of children) {
    const cause = child.health === health && (causeOf(child) ?? child.state);
    if (cause) return `${child.kind} ${child.name}${child.cluster ? ` on ${child.cluster}` : ''}: ${cause}`;
  }
  return first;
}
