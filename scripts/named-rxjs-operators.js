import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';

/** An operator that hands its whole job to one of these functions leaves only that function's file on the stack. */
const sharedFiles = { scanInternals: 'scanInternals.js', createFind: 'find.js' };

/**
 * An esbuild plugin. An edge tells RxJS's operators apart by their files on the stack (src/graph/operators/names.ts),
 * and a bundle has no such files. So each operator subscribes through a function that bears the name of its file.
 */
export const namedRxjsOperators = {
  name: 'named-rxjs-operators',
  setup({ onLoad }) {
    onLoad({ filter: /rxjs[\\/]dist[\\/]esm[\\/]internal[\\/]operators[\\/]\w+\.js$/ }, async ({ path }) => {
      const source = await readFile(path, 'utf8');
      const file = sharedFiles[/operate\((\w+)\(/.exec(source)?.[1]] ?? basename(path);
      const name = `'/rxjs/bundled/internal/operators/${file}'`;
      const named = `import { operate as lift } from '../util/lift';
        const operate = (init) => lift({ ${name}(source, subscriber) { return init(source, subscriber); } }[${name}]);`;
      return { contents: source.replace("import { operate } from '../util/lift';", named) };
    });
  },
};
