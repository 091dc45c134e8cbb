/** One line of the report. */
export interface Figure {
  what: string;
  /** One for each round. A ratio is taken within its round. */
  samples: number[];
  unit?: string;
  atMost?: number;
  atLeast?: number;
}

function median(samples: readonly number[]): number {
  const sorted = samples.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

export const ratios = (samples: number[], peers: number[]): number[] =>
  samples.map((each, round) => each / peers[round]);

const rounded = (value: number): string =>
  Number(value.toPrecision(3)).toLocaleString('en', { maximumSignificantDigits: 3 });

export const heading = '| Work | Median | Range | Goal | Met |\n|---|---|---|---|---|';

export function row({ what, samples, unit = '', atMost, atLeast }: Figure): string {
  const middle = median(samples);
  const range = samples.length > 1 ? `${rounded(Math.min(...samples))} to ${rounded(Math.max(...samples))}` : 'one run';
  const goal = atMost !== undefined ? `≤ ${atMost}` : atLeast !== undefined ? `≥ ${atLeast}` : '';
  const met = middle <= (atMost ?? Infinity) && middle >= (atLeast ?? -Infinity);
  return `| ${what} | ${`${rounded(middle)} ${unit}`.trim()} | ${range} | ${goal} | ${goal && (met ? 'yes' : 'no')} |`;
}

/** Runs a round several times, and gives each of its results as a list. */
export async function repeat<Name extends string>(
  rounds: number,
  round: (index: number) => Promise<Record<Name, number>>,
): Promise<Record<Name, number[]>> {
  const samples = {} as Record<Name, number[]>;
  for (let index = 0; index < rounds; index++) {
    for (const [name, value] of Object.entries<number>(await round(index))) (samples[name as Name] ??= []).push(value);
  }
  return samples;
}

export async function seconds(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}
