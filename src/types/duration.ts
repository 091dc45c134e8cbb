const milliseconds: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, μs: 1e-3, ms: 1, s: 1e3, m: 6e4, h: 36e5 };
const term = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h)/gy;

/** A Go duration such as `1h30m`, in milliseconds. Undefined for text that Go refuses, and for a negative duration. */
export function parseDuration(text: string): number | undefined {
  if (text === '0') return 0;
  const terms = [...text.matchAll(term)];
  if (text === '' || terms.map(([whole]) => whole).join('') !== text) return undefined;
  return terms.reduce((sum, [, amount, unit]) => sum + Number(amount) * milliseconds[unit!]!, 0);
}
