/** Makes a value, or returns the one that was made for the very same inputs. */
export type Share<Value> = (inputs: readonly unknown[], make: () => Value) => Value;

/**
 * For one pass over a run's candidates. Most clusters of a fleet get the same objects, and a copy for each would take
 * more memory than all else that the hub holds. Inputs are compared by identity.
 */
export function sharing<Value>(): Share<Value> {
  const made: { inputs: readonly unknown[]; value: Value }[] = [];
  return (inputs, make) => {
    const known = made.find(
      (each) => each.inputs.length === inputs.length && each.inputs.every((input, index) => input === inputs[index]),
    );
    if (known) return known.value;
    const value = make();
    made.push({ inputs, value });
    return value;
  };
}
