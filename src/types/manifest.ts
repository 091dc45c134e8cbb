import type { BuiltinKinds } from './builtin.js';
import type { KubeObject, Naming, ObjectMeta } from './object.js';

// These types check a write against its kind. They refuse only what is sure to be wrong: a field that the kind does not
// have, or a value of another type. Any field may be left out, since an apply and a patch leave out most.
// None branches on `Given` at its top, since nothing can be assigned to such a type in a generic function.

/** What may be written where a `Shape` is stored, by a caller who has a `Given`. */
export type Fitting<Given, Shape> =
  | Shape
  | Imprecise<Given, Shape>
  | null
  | undefined
  | (Shape extends readonly (infer Item)[]
      ? readonly Fitting<Given extends readonly (infer Each)[] ? Each : never, Item>[]
      : Shape extends string | number | boolean
        ? never
        : Shape extends object
          ? {
              [Field in keyof Shape]?: Fitting<
                Given extends unknown ? Given[Field & keyof Given] : never,
                // A quantity is typed as a string, and the server takes a number too.
                Field extends 'limits' | 'requests' ? Shape[Field] | Record<string, number | string> : Shape[Field]
              >;
            }
          : never);

/** A `Given` that may be a `Shape` once it is JSON, such as an `unknown`, or a `string` for an enum. The server checks it. */
export type Imprecise<Given, Shape> = unknown extends Given
  ? Given
  : Given extends Date
    ? string extends Shape
      ? Given
      : never
    : Given extends string | number | boolean
      ? [Extract<Shape, Given>] extends [never]
        ? never
        : Given
      : Record<string, unknown> extends Given
        ? string extends keyof Given
          ? Given
          : never
        : never;

/** A merge patch for objects with these `Fields`, or a JSON patch. A kind with no fields of its own takes any. */
export type Patch<Given, Fields> = keyof Fields extends keyof KubeObject
  ? Given
  : // As `NoInfer` would, the `infer` keeps the patch from counting as evidence of the kind's fields.
    readonly object[] | ([Fields] extends [infer Shape] ? Fitting<Given, Shape> : never);

/**
 * An object to write, which is checked if its `apiVersion` and `kind` say what type it has. A union of kinds is not.
 * `All` is `Given`, in a form from which nothing is inferred.
 */
export type Manifest<Given, Version, Name, All = [Given][Given extends unknown ? 0 : never]> = {
  apiVersion: Version;
  kind: Name;
} & (unknown extends TypeNamed<Version, Name>
  ? Given
  : | Fitting<All, TypeNamed<Version, Name>>
    | (Given extends unknown ? ([All] extends [Given] ? never : object) : never));

/** The type of the objects with this `apiVersion` and `kind`: the one that a kind's own `kind` names, or else a built-in. */
export type TypeNamed<Version, Name> = [Version, Name] extends [
  string & Naming<infer ByVersion>,
  string & Naming<infer ByName>,
]
  ? keyof ByName extends keyof KubeObject
    ? [Name] extends [keyof BuiltinKinds]
      ? [ByVersion, Version] extends [{ kind: Name }, string] | [unknown, BuiltinKinds[Name][0]]
        ? BuiltinKinds[Name][1]
        : unknown
      : unknown
    : ByName
  : unknown;

/** An object for `create`, which may leave its name to the server. */
export interface NewObject extends Omit<KubeObject, 'metadata'> {
  metadata: ObjectMeta | (Omit<ObjectMeta, 'name'> & { name?: undefined; generateName: string });
}
