import { hash } from 'node:crypto';

/** The same seed and name give the same throws. Each actor has its own, so that timing cannot reorder them. */
export function diceFor(seed: string, name: string) {
  let throws = 0;
  const next = () => hash('sha256', `${seed} ${name} ${throws++}`, 'buffer').readUInt32BE() / 2 ** 32;
  const between = (least: number, most: number) => least + Math.floor(next() * (most - least + 1));
  return {
    between,
    chance: (probability: number) => next() < probability,
    pick: <T>(items: readonly T[]): T | undefined => items[between(0, items.length - 1)],
    shuffled: <T>(items: readonly T[]) =>
      items
        .map((item) => ({ item, rank: next() }))
        .sort((a, b) => a.rank - b.rank)
        .map(({ item }) => item),
  };
}

export type Dice = ReturnType<typeof diceFor>;
