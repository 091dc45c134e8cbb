import { posix } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { extract } from 'tar-stream';
import { ContentError } from '../errors.js';
import { gunzip, type File, type FileTree } from '../files.js';
import { ByteBudget, limits, type Bytes } from '../limits.js';
import type { Image, Layer } from './image.js';

interface Entry extends File {
  readonly type: string;
}

type Download = (layer: Layer, signal: AbortSignal | undefined) => Bytes;

/**
 * The files under one folder of an image, as a container would see them. Layers are streamed from the top down, so the
 * first entry for a path is the one that counts, and the first reading stores nothing.
 */
export function imageTree(image: Image, folder: string, sizeLimit: number): FileTree {
  const root = posix.join('/', folder, '/');
  const layerOf = new Map<string, Layer>();
  const download: Download = ({ digest, size }, signal) => image.repository.blob(digest, signal, size);
  const downloadOnce = withLayerCache(download, limits.keptLayers);

  return async function* ({ only, signal }) {
    const layers = only === undefined ? image.layers.toReversed() : [layerOf.get(only)!];
    const packed = new ByteBudget(sizeLimit, 'the image');
    for (const { size } of layers) packed.spend(size);

    const unpacked = new ByteBudget(sizeLimit, 'the unpacked image');
    const hidden = new Set<string>();
    let count = 0;
    for (const layer of layers) {
      // A layer hides things from those below it, never from itself.
      const hides: string[] = [];
      const blob = (only === undefined ? download : downloadOnce)(layer, signal);
      for await (const { path, type, content } of entriesOf(unpacked.meter(decompressed(layer, blob)))) {
        if (++count > limits.archiveEntries)
          throw new ContentError(`the image has over ${limits.archiveEntries} entries`);
        const gone = whitedOut(path);
        if (gone !== undefined || type !== 'directory') hides.push(gone ?? path);
        if (gone !== undefined || type === 'directory' || !path.startsWith(root) || isHidden(path, hidden)) continue;

        const relative = path.slice(root.length);
        if (only !== undefined && relative !== only) continue;
        layerOf.set(relative, layer);
        yield { path: relative, content: type === 'file' ? content : unreadable(type) };
      }
      for (const path of hides) if (path.startsWith(root) || root.startsWith(path)) hidden.add(path);
      if (isHidden(root.slice(0, -1) || '/', hidden)) return;
    }
  };
}

/**
 * Keeps compressed layers in memory while there is room, since a layer that holds one wanted bundle tends to hold the
 * next.
 */
function withLayerCache(download: Download, room: number): Download {
  const kept = new Map<Layer, Promise<Buffer[]>>();
  return async function* (layer, signal) {
    if (!kept.has(layer) && [...kept.keys(), layer].reduce((sum, { size }) => sum + size, 0) <= room) {
      const chunks = Readable.from(download(layer, signal)).toArray() as Promise<Buffer[]>;
      kept.set(layer, chunks);
      chunks.catch(() => kept.delete(layer));
      return yield* await chunks;
    }
    // The download may be another reader's, and called off by its signal.
    yield* (await kept.get(layer)?.catch(() => undefined)) ?? download(layer, signal);
  };
}

/** The path that an entry removes from the layers below, with all that is under it. */
function whitedOut(path: string): string | undefined {
  const { dir, base } = posix.parse(path);
  if (base === '.wh..wh..opq') return dir;
  return base.startsWith('.wh.') ? posix.join(dir, base.slice('.wh.'.length)) : undefined;
}

function isHidden(path: string, hidden: ReadonlySet<string>): boolean {
  for (let part = path; !hidden.has(part); part = posix.dirname(part)) if (part === '/') return false;
  return true;
}

function decompressed({ mediaType }: Layer, blob: Bytes): Bytes {
  if (mediaType.endsWith('gzip')) return gunzip(blob);
  if (mediaType.endsWith('.tar')) return blob;
  throw new Error(`layers of type ${mediaType} are not supported; push the image with gzip compression`);
}

/** Ends only when the whole archive has been read, and so its digest checked. */
async function* entriesOf(archive: AsyncIterable<Buffer>): AsyncGenerator<Entry> {
  const tar = extract();
  let failure: unknown;
  const fed = pipeline(archive, tar).catch((error: unknown) => void (failure = error));
  for await (const entry of tar) {
    const { name, type } = entry.header;
    // A reader may stop early. Its `return` must not reach the entry, since that would end the archive.
    const chunks = entry[Symbol.asyncIterator]() as AsyncIterator<Buffer>;
    const content = { [Symbol.asyncIterator]: () => ({ next: () => chunks.next() }) };
    yield { path: posix.resolve('/', name), type: type ?? 'file', content };
    while (!(await chunks.next()).done);
  }
  await fed;
  if (failure) throw failure as Error;
}

function unreadable(type: string): Bytes {
  return {
    [Symbol.iterator]() {
      throw new Error(`it is a ${type}, and only regular files are read from an image`);
    },
  };
}
