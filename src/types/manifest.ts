import type { BuiltinKinds } from './builtin.js';
import type { KubeObject, Naming, ObjectMeta } from './object.js';

// These types check a write against its kind. They refuse only what is sure to be wrong: a field that the kind does not
// have, or a value of another type. Any field may be left out, since an apply and a patch leave out most.
// None branches on `Given` at its top, since nothing can be assigned to such a type in a generic function.

/** What may be written where a `Shape` is stored, by a caller who has a `Given`. */
export type Fitting<Given, Shape> =
  | Shape
  | Partial<Shape>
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
                Field extends 'limits' | 'requests' | 'overhead'
                  ? Shape[Field] | Record<string, number | string>
                  : Field extends 'sizeLimit' | 'divisor'
                    ? Shape[Field] | number
                    : Shape[Field]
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

/**
 * The same fields. Inferred through this, a generic `T extends Deployment` gives those of `Deployment`, and a bare
 * `T extends KubeObject` gives only those that every object has.
 */
export type FieldsOf<Fields> = { [Field in keyof Fields]: Fields[Field] };

/** A merge patch for objects with these `Fields`, or a JSON patch. A subresource such as `scale` has fields of its own. */
export type Patch<Given, Fields, Subresource> = [keyof Fields, Subresource] extends
  [keyof KubeObject, unknown] | [unknown, 'scale']
  ? Given
  : // As `NoInfer` would, the `infer` keeps the patch from counting as evidence of the kind's fields.
    readonly object[] | ([Fields] extends [infer Shape] ? Fitting<Given, Shape> : never);

/**
 * An object to write, which is checked if its `apiVersion` and `kind` say what type it has. A union of kinds is not.
 * `All` is `Given`, in a form from which nothing is inferred.
 */
export type Manifest<Given, Version, Name, ByVersion, ByName, All = [Given][Given extends unknown ? 0 : never]> = {
  apiVersion: Version & Naming<FieldsOf<ByVersion>>;
  kind: Name & Naming<FieldsOf<ByName>>;
} & ([TypeNamed<Version, Name, ByVersion, ByName>] extends [infer Shape]
  ? unknown extends Shape
    ? Given
    : | Fitting<All, Shape extends unknown ? Omit<Shape, 'kind'> : never>
      | (Given extends unknown ? ([All] extends [Given] ? never : object) : never)
  : never);

/** The type that an object says it has, or `unknown`. `ByVersion` and `ByName` are what a `Naming` marks those two with. */
export type TypeNamed<Version, Name, ByVersion, ByName> = keyof ByName extends keyof KubeObject
  ? [string extends Name ? unknown : ByVersion] extends [{ kind: Name }]
    ? keyof ByVersion extends keyof KubeObject
      ? BuiltinKinds[Name & keyof BuiltinKinds][1] // { ...deployment }
      : ByVersion // { apiVersion: Widget.apiVersion, kind: 'Widget' }
    : [Name, Version] extends [keyof BuiltinKinds, BuiltinKinds[Name & keyof BuiltinKinds][0]]
      ? BuiltinKinds[Name & keyof BuiltinKinds][1] // { apiVersion: 'apps/v1', kind: 'Deployment' }
      : unknown
  : ByName; // { kind: Widget.kind }, or { ...widget }

/** An object for `create` that leaves its name to the server. */
export interface UnnamedObject extends Omit<KubeObject, 'metadata'> {
  metadata: Omit<ObjectMeta, 'name'> & { generateName: string };
}
