// Hooks for `module.register`, which Node runs on a thread of their own. They let an extension lie in any folder.
import { readFile } from 'node:fs/promises';
import type { InitializeHook, LoadHook, ResolveHook } from 'node:module';
import { fileURLToPath } from 'node:url';

/**
 * The packages that an extension gets from the running command, even if it has copies installed: a second copy would
 * have other classes, so that `instanceof TerminalError` would be false. Each file is an entry point of the bundle.
 */
const provided = new Map([
  ['kube-weir', './provided-toolkit.js'],
  ['kube-weir/cloudevents', './provided-cloudevents.js'],
  ['kube-weir/controllers', './provided-controllers.js'],
  ['rxjs', './provided-rxjs.js'],
  ['rxjs/operators', './provided-rxjs-operators.js'],
]);

const ownFolder = new URL('.', import.meta.url).href;
const given = new Set<string>();
/** The extensions, and the files that they import by a relative path, after symlinks are followed. */
const extensionFiles = new Set<string>();

export const initialize: InitializeHook<string[]> = (urls) => urls.forEach((url) => given.add(url));

export const resolve: ResolveHook = async (specifier, context, next) => {
  const { parentURL = '' } = context;
  const file = provided.get(specifier);
  if (file && !parentURL.startsWith(ownFolder)) return next(file, { ...context, parentURL: import.meta.url });
  if (!given.has(specifier) && !(extensionFiles.has(parentURL) && specifier.startsWith('.')))
    return next(specifier, context);

  const resolved = await Promise.resolve(next(specifier, context)).catch(async (error: unknown) => {
    // TypeScript imports `./name.ts` as `./name.js`.
    return Promise.resolve(next(specifier.replace(/\.(m?)js$/, '.$1ts'), context)).catch(() =>
      Promise.reject(error as Error),
    );
  });
  extensionFiles.add(resolved.url);
  return resolved;
};

/** An extension is an ES module, whatever a package.json says or if there is none. */
export const load: LoadHook = async (url, context, next) => {
  if (!extensionFiles.has(url) || !/\.m?[jt]s$/.test(url)) return next(url, context);
  const filePath = fileURLToPath(url);
  let source = await readFile(filePath, 'utf8');
  if (url.endsWith('ts')) {
    const { transform } = await import('sucrase');
    source = transform(source, { filePath, transforms: ['typescript'], disableESTransforms: true }).code;
  }
  return { format: 'module', source, shortCircuit: true };
};
