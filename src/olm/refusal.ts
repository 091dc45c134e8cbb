/**
 * Why an operator cannot be installed as asked. Trying again changes nothing until an input does.
 * The message is one sentence for users: the cause, and what to do.
 */
export class Refusal extends Error {
  constructor(
    /** The reason that OLM would give on the condition. */
    readonly reason: string,
    message: string,
  ) {
    super(message);
  }
}

/** Returns a refusal instead of throwing it. Any other error is a fault, and is thrown. */
export function orRefusal<T>(attempt: () => T): T | Refusal {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

/** Names for a message. A long list is cut, with a count. */
export function listOf(names: Iterable<string>, limit = 10): string {
  const all = [...names];
  const rest = all.length > limit ? ` and ${all.length - limit} more` : '';
  return all.slice(0, limit).join(', ') + rest || 'none';
}
