import { z } from 'zod';
import { readDocuments, type Document } from '../../formats/documents.js';
import { messageOf } from '../../types/errors.js';
import { assemble, type Declaration } from './assemble.js';
import { bundleOf, manifestsOf, type Bundle } from './bundle.js';
import { compactor } from './compact.js';
import { checked, ContentError } from './errors.js';
import type { File, FileTree } from './files.js';
import { ChannelHeads } from './heads.js';
import { IndexIgnore } from './indexignore.js';
import { limits } from './limits.js';
import type { BundleRecord, Catalog } from './model.js';
import { piecesOf } from './pieces.js';
import { listOf, Properties, recordOf } from './properties.js';
import { compressed, summaryOfProperties } from './summary.js';

const name = z.string().min(1);
const text = z.string().nullish();
const Envelope = z.object({ schema: name, package: z.unknown().optional(), name: z.unknown().optional() });
const PackageDocument = z.object({ defaultChannel: text });
const Entry = z.object({ name, replaces: text, skips: listOf(z.string()), skipRange: text });
const ChannelDocument = z.object({ name, entries: listOf(Entry) });
const BundleDocument = z.object({ name, image: text, properties: Properties, relatedImages: z.unknown().optional() });
const subjects = { 'olm.package': 'package', 'olm.channel': 'channel', 'olm.bundle': 'bundle' } as const;
const Reference = z.object({ schema: z.enum(['olm.package', 'olm.channel', 'olm.bundle']), name: text });
const DeprecationsDocument = z.object({ entries: listOf(z.object({ reference: Reference, message: text })) });
const InlinedObject = z.object({ data: z.string() });

/**
 * Reads a file-based catalog in one pass, and keeps only its graph. Text that cannot be parsed fails the whole catalog,
 * since nothing says which package it was about.
 */
export async function readFileBased(tree: FileTree, signal?: AbortSignal): Promise<Catalog> {
  const rules = new IndexIgnore();
  // An archive may give an `.indexignore` after the files that it excludes, so a file's failure has to wait.
  const results = new Map<string, Declaration[] | Error>();
  const compact = compactor();
  const heads = new ChannelHeads();
  let nodes = 0;
  for await (const file of tree({ signal })) {
    if (IndexIgnore.isRules(file.path)) {
      await rules.add(file);
      continue;
    }
    const declarations: Declaration[] = [];
    try {
      for await (const document of documentsOf(file)) {
        signal?.throwIfAborted();
        const declared = declarationOf(document, tree, file.path);
        if (!declared) continue;
        if ('channel' in declared) heads.note(declared.package, declared.channel);
        declarations.push(
          'bundle' in declared ? declareBundle(compact(summarized(declared.bundle, document, heads))) : declared,
        );
        nodes += 1 + ('channel' in declared ? declared.channel.entries.length : 0);
        if (nodes > limits.graphNodes) break;
      }
      results.set(file.path, declarations);
    } catch (error) {
      results.set(file.path, error as Error);
    }
    signal?.throwIfAborted();
    if (nodes > limits.graphNodes)
      throw new ContentError(`it has over ${limits.graphNodes} packages, bundles and entries`);
  }

  const kept = [...results].filter(([path]) => !rules.ignores(path)).map(([, result]) => result);
  if (kept.length === 0) throw new ContentError('it holds no catalog files');
  return assemble(
    kept.flatMap((result) => {
      if (result instanceof Error) throw new ContentError(result.message);
      return result.map((declared) => withoutSpareSummary(declared, heads));
    }),
  );
}

const declareBundle = (bundle: BundleRecord): Declaration => ({ package: bundle.package, bundle });

function summarized(record: BundleRecord, { value }: Document, heads: ChannelHeads): BundleRecord {
  if (!heads.mayInclude(record)) return record;
  const { properties, relatedImages } = BundleDocument.parse(value);
  return { ...record, summary: compressed(summaryOfProperties(properties, relatedImages)) };
}

/** A bundle that came before its channels may since have turned out to head none. */
function withoutSpareSummary(declared: Declaration, heads: ChannelHeads): Declaration {
  if (!('bundle' in declared) || !declared.bundle.summary || heads.mayInclude(declared.bundle)) return declared;
  const { summary, ...record } = declared.bundle;
  return declareBundle(record);
}

export async function* documentsOf(file: File, containing = ''): AsyncGenerator<Document> {
  for await (const { bytes, source } of piecesOf(file)) {
    if (bytes.includes(containing)) yield* readDocuments(bytes, source);
  }
}

/** Undefined for a document of a schema that says nothing about the graph. */
export function packageNamedBy({ value, origin }: Document): string | undefined {
  const envelope = Envelope.safeParse(value).data;
  if (!envelope) throw new Error(`${origin} is not part of a file-based catalog: it has no "schema" field`);
  if (!Object.hasOwn(subjects, envelope.schema) && envelope.schema !== 'olm.deprecations') return undefined;
  const packageName = envelope.schema === 'olm.package' ? envelope.name : envelope.package;
  return checked(name, packageName, `the name of the package in ${origin}`);
}

function declarationOf(document: Document, tree: FileTree, path: string): Declaration | undefined {
  const packageName = packageNamedBy(document);
  if (packageName === undefined) return undefined;
  // A string from the parser is a view of the whole piece, and would keep it in memory. A clone's is not.
  try {
    const [declared, inlines] = structuredClone(interpret(document, packageName));
    return inlines && 'bundle' in declared ? { ...declared, bundle: inlined(declared.bundle, tree, path) } : declared;
  } catch (error) {
    return structuredClone({ package: packageName, fault: messageOf(error) });
  }
}

function interpret({ value }: Document, packageName: string): [Declaration, inlines?: boolean] {
  const { schema, name } = Envelope.parse(value);
  const what = typeof name === 'string' ? `${schema} ${name}` : `an ${schema} document`;
  if (schema === 'olm.package') {
    return [{ package: packageName, defaultChannel: checked(PackageDocument, value, what).defaultChannel ?? '' }];
  }
  if (schema === 'olm.channel') {
    const channel = checked(ChannelDocument, value, what);
    const entries = channel.entries.map(({ name, replaces, skips, skipRange }) => {
      return {
        name,
        ...(replaces && { replaces }),
        ...(skips.length > 0 && { skips }),
        ...(skipRange && { skipRange }),
      };
    });
    return [{ package: packageName, channel: { name: channel.name, entries } }];
  }
  if (schema === 'olm.bundle') {
    const { name, image, properties } = checked(BundleDocument, value, what);
    const bundle = recordOf({ name, package: packageName, image: image ?? undefined }, properties);
    return [{ package: packageName, bundle }, properties.some(({ type }) => type === 'olm.bundle.object')];
  }
  const deprecations = checked(DeprecationsDocument, value, what).entries.map(({ reference, message }) => {
    return {
      of: subjects[reference.schema],
      name: reference.name ?? undefined,
      message: message || 'No reason is given.',
    };
  });
  return [{ package: packageName, deprecations }];
}

/** A function of its own, so that the closure can hold no document. */
function inlined(record: BundleRecord, tree: FileTree, path: string): BundleRecord {
  return { ...record, inlined: (signal) => findBundle(record, tree({ only: path, signal })) };
}

async function findBundle(record: BundleRecord, files: ReturnType<FileTree>): Promise<Bundle> {
  // Writers escape other characters in different ways, so only a plain name can be searched for as bytes.
  const clue = /^[\w.+-]+$/.test(record.name) ? record.name : '';
  let found: unknown;
  // There is no early exit: an image's layer is verified only at its end.
  for await (const file of files) {
    for await (const { value } of documentsOf(file, clue)) {
      const { schema, name, package: packageName } = Envelope.parse(value);
      if (schema === 'olm.bundle' && name === record.name && packageName === record.package) found = value;
    }
  }
  const objects = checked(BundleDocument, found, 'it').properties.filter(({ type }) => type === 'olm.bundle.object');
  const documents = objects.flatMap(({ value }, index) => {
    const source = `inlined object ${index + 1}`;
    return readDocuments(Buffer.from(checked(InlinedObject, value, source).data, 'base64'), source);
  });
  return bundleOf(manifestsOf(documents));
}
