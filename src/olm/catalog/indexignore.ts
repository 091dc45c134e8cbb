import { posix } from 'node:path';
import ignore from 'ignore';
import type { File } from './files.js';
import { ByteBudget, limits } from './limits.js';

/** A catalog's `.indexignore` files. As in git, each rules its own folder, and a deeper one has the last word. */
export class IndexIgnore {
  readonly #byFolder = new Map<string, ignore.Ignore>();

  static isRules(path: string): boolean {
    return posix.basename(path) === '.indexignore';
  }

  async add({ path, content }: File): Promise<void> {
    const rules = new TextDecoder().decode(await new ByteBudget(limits.descriptor, path).read(content));
    this.#byFolder.set(posix.dirname(path), ignore({ ignorecase: false, allowRelativePaths: true }).add(rules));
  }

  ignores(path: string): boolean {
    const parts = path.split('/');
    for (let depth = parts.length - 1; depth >= 0; depth--) {
      const verdict = this.#byFolder.get(parts.slice(0, depth).join('/') || '.')?.test(parts.slice(depth).join('/'));
      if (verdict?.ignored || verdict?.unignored) return verdict.ignored;
    }
    return false;
  }
}
