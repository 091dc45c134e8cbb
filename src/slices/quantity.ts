const decimal: Record<string, number> = { n: -9, u: -6, m: -3, '': 0, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

/** Compares two resource quantities, such as `500m` and `1Gi`, exactly: -1, 0 or 1. */
export function compareQuantities(a: string, b: string): number {
  return Math.sign(Number(scaledQuantity(a) - scaledQuantity(b)));
}

/** The quantity 1, scaled. */
export const scaledUnit = 10n ** 200n;

/** The quantity times 10^200, which is whole for all that the pattern admits. */
export function scaledQuantity(text: string): bigint {
  const match = /^([-+]?)(?=\.?\d)(\d{0,100})\.?(\d{0,50})(?:([KMGTPE])i|[eE]([-+]?\d\d?)|([numkMGTPE]?))$/.exec(text);
  if (!match) throw new Error('not a resource quantity');
  const [, sign, whole, fraction = '', binary, exponent, suffix = ''] = match;
  const power = 200 - fraction.length + Number(exponent ?? decimal[suffix]);
  const factor = binary ? 1024n ** BigInt('KMGTPE'.indexOf(binary) + 1) : 1n;
  return BigInt(`${sign}0${whole}${fraction}`) * 10n ** BigInt(power) * factor;
}
