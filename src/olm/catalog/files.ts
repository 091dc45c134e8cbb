import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import type { Bytes } from './limits.js';

/** A file of a folder, a ConfigMap or an image. Its content can be read once, before the next file is asked for. */
export interface File {
  /** Relative, with forward slashes. */
  readonly path: string;
  readonly content: Bytes;
}

export type Files = AsyncIterable<File> | Iterable<File>;

/** Streams a tree of files, as often as asked. Given `only`, it yields no other file. */
export type FileTree = (options: { only?: string; signal?: AbortSignal | undefined }) => Files;

export function gunzip(content: Bytes): AsyncIterable<Buffer> {
  // A failure of either stream reaches the reader of the last one.
  return pipeline(Readable.from(content, { objectMode: false }), createGunzip({ chunkSize: 2 ** 16 }), () => {});
}
