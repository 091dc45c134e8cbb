import {
  celList,
  celMap,
  CelScalar,
  isCelList,
  isCelMap,
  listType,
  type CelListType,
  type CelMap,
  type CelValue,
} from '@bufbuild/cel';
import { isMap } from '../../types/json.js';
import { spend } from './cost.js';

export const BOOL: typeof CelScalar.BOOL = CelScalar.BOOL;
export const BYTES: typeof CelScalar.BYTES = CelScalar.BYTES;
export const DOUBLE: typeof CelScalar.DOUBLE = CelScalar.DOUBLE;
export const DYN: typeof CelScalar.DYN = CelScalar.DYN;
export const INT: typeof CelScalar.INT = CelScalar.INT;
export const STRING: typeof CelScalar.STRING = CelScalar.STRING;
export const LIST: CelListType = listType(DYN);

type ToNumber = (value: number) => bigint | number;

/** CEL tells integers from doubles, and JSON.parse does not. */
const wholeAsInteger: ToNumber = (value) => (Number.isSafeInteger(value) ? BigInt(value) : value);

/** JSON as a CEL value. Only the maps that an expression looks into are converted, so a large object costs little. */
export function fromJson(value: unknown, toNumber = wholeAsInteger): CelValue {
  if (typeof value === 'number') return toNumber(value);
  if (isMap(value)) return celMap(new LazyMap(value, toNumber) as unknown as ReadonlyMap<string, CelValue>);
  if (!Array.isArray(value)) return (value ?? null) as CelValue;
  spend(value.length * 3);
  return celList(value.map((item) => fromJson(item, toNumber)));
}

/** As much of a Map as the library and `toJson` use. */
class LazyMap {
  #converted: Map<unknown, CelValue> | undefined;
  #keys: string[] | undefined;

  constructor(
    private readonly json: Record<string, unknown>,
    private readonly toNumber: ToNumber,
  ) {}

  get size(): number {
    return this.#allKeys().length;
  }

  get(key: unknown): CelValue | undefined {
    if (typeof key !== 'string' || !Object.hasOwn(this.json, key) || this.json[key] === undefined) return undefined;
    const converted = (this.#converted ??= new Map<unknown, CelValue>());
    if (!converted.has(key)) {
      spend(2);
      converted.set(key, fromJson(this.json[key], this.toNumber));
    }
    return converted.get(key);
  }

  keys(): Iterable<string> {
    return this.#allKeys().values();
  }

  *entries(): Iterable<[string, CelValue]> {
    for (const key of this.#allKeys()) yield [key, this.get(key)!];
  }

  #allKeys(): string[] {
    if (!this.#keys) {
      this.#keys = Object.keys(this.json).filter((key) => this.json[key] !== undefined);
      spend(this.#keys.length * 5);
    }
    return this.#keys;
  }
}

/** A result with its lists and maps as plain arrays and objects. */
export function toJson(value: CelValue): unknown {
  spend(5);
  if (isCelList(value)) return Array.from(value, toJson);
  if (isCelMap(value)) return Object.fromEntries(Array.from(value, ([key, item]) => [key, toJson(item)])) as unknown;
  return value;
}

/** The length of a string or of bytes, and 0 for all else. */
export function lengthOf(value: CelValue | undefined): number {
  return typeof value === 'string' || value instanceof Uint8Array ? value.length : 0;
}

/** Pays for a walk over all of a value. A list that holds another twice is small in memory, but is walked twice. */
export function spendOnWalk(value: CelValue, perValue = 3, perCharacter = 0.1): void {
  spend(perValue + lengthOf(value) * perCharacter);
  if (isCelList(value)) for (const item of value) spendOnWalk(item, perValue, perCharacter);
  if (isCelMap(value)) for (const entry of value) for (const part of entry) spendOnWalk(part, perValue, perCharacter);
}

/** A type that the library lacks. Its values travel as maps of one entry, which is what `==` compares. */
export class OpaqueType<Content> {
  readonly #contents = new WeakMap<object, Content>();

  constructor(private readonly name: string) {}

  wrap(content: Content, identity: CelValue): CelMap {
    spend(10);
    const value = celMap(new Map([[`@${this.name}`, identity]]));
    this.#contents.set(value, content);
    return value;
  }

  holds(value: unknown): boolean {
    return this.#contents.has(value as object);
  }

  unwrap(value: CelValue): Content {
    if (!this.holds(value)) throw new Error(`not a ${this.name}`);
    return this.#contents.get(value as object) as Content;
  }
}
