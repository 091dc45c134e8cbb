import type { Channel } from './model.js';

/** The entries that no other replaces or skips. A sound channel has one. */
export function headsOf({ entries }: Channel): string[] {
  const passed = new Set(
    entries.flatMap(({ name, replaces, skips = [] }) => [replaces, ...skips.filter((other) => other !== name)]),
  );
  return entries.map(({ name }) => name).filter((name) => !passed.has(name));
}

/** Tells which bundles are worth a summary, going by the channels that have been read so far. */
export class ChannelHeads {
  readonly #isHead = new Map<string, boolean>();

  note(packageName: string, channel: Channel): void {
    const heads = new Set(headsOf(channel));
    for (const { name } of channel.entries) {
      const key = `${packageName}\n${name}`;
      this.#isHead.set(key, heads.has(name) || this.#isHead.get(key) === true);
    }
  }

  mayInclude(bundle: { readonly package: string; readonly name: string }): boolean {
    return this.#isHead.get(`${bundle.package}\n${bundle.name}`) ?? true;
  }
}
