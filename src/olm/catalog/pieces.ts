import { setImmediate as nextTurn } from 'node:timers/promises';
import { messageOf } from '../../types/errors.js';
import type { File } from './files.js';
import { ByteBudget, limits } from './limits.js';

/** One or more whole documents of a file. */
export interface Piece {
  readonly bytes: Buffer;
  /** For error messages. The parser counts lines and documents from the start of the piece. */
  readonly source: string;
}

const smallest = 2 ** 16;
const [newline, quote, backslash, open, close] = Buffer.from('\n"\\{}');

/**
 * Cuts a file of any size between its documents, so that memory holds one piece at a time. The event loop gets a turn
 * after each, which keeps probes and watches alive while a large catalog is parsed.
 */
export async function* piecesOf(file: File): AsyncGenerator<Piece> {
  const { path } = file;
  let pending: Buffer[] = [];
  let size = 0;
  let line = 1;
  let lastBoundary: ((chunk: Buffer) => number) | undefined;
  const source = () => (line === 1 ? path : `${path} (counting from line ${line})`);

  for await (const chunk of chunksOf(file)) {
    lastBoundary ??= scannerFor(chunk);
    const cut = lastBoundary?.(chunk) ?? -1;
    if (cut < 0 || size + cut < smallest) {
      pending.push(chunk);
      size += chunk.length;
      new ByteBudget(limits.document, `a document in ${source()}`).spend(size);
      continue;
    }
    const bytes = Buffer.concat([...pending, chunk.subarray(0, cut)]);
    pending = [chunk.subarray(cut)];
    size = chunk.length - cut;
    yield { bytes, source: source() };
    for (let at = bytes.indexOf(newline!); at >= 0; at = bytes.indexOf(newline!, at + 1)) line++;
    await nextTurn();
  }
  yield { bytes: Buffer.concat(pending), source: source() };
  await nextTurn();
}

async function* chunksOf({ path, content }: File): AsyncGenerator<Buffer> {
  try {
    yield* content;
  } catch (cause) {
    throw new Error(`${path}: ${messageOf(cause)}`, { cause });
  }
}

function scannerFor(chunk: Buffer): ((chunk: Buffer) => number) | undefined {
  // Bytes from 0x80 up can only be a byte order mark here.
  const first = chunk.find((byte) => byte > 0x20 && byte < 0x80);
  if (first === undefined) return undefined;
  return first === open ? jsonScanner() : lastMarker;
}

/** A marker that straddles two chunks is missed, which only makes one piece longer. */
function lastMarker(chunk: Buffer): number {
  const at = Math.max(...['\n---\n', '\n---\r', '\n--- '].map((marker) => chunk.lastIndexOf(marker)));
  return at < 0 ? at : at + 1;
}

function jsonScanner(): (chunk: Buffer) => number {
  let depth = 0;
  let quoted = false;
  let escaped = false;
  return (chunk) => {
    let last = -1;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at];
      if (escaped) escaped = false;
      else if (byte === quote) quoted = !quoted;
      else if (quoted) escaped = byte === backslash;
      else if (byte === open) depth++;
      else if (byte === close && --depth === 0) last = at + 1;
    }
    return last;
  };
}
