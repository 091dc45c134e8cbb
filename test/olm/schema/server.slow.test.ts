import { expect } from 'chai';
import fc from 'fast-check';
import { ApiError } from '../../../src/index.js';
import { coerce } from '../../../src/olm/schema/coerce.js';
import { checkable } from '../../../src/olm/schema/schema.js';
import { validatorFor } from '../../../src/olm/schema/validate.js';
import { useCluster } from '../../support/index.js';
import { crdOf, groupOf } from '../support/bundles.js';

const open = { 'x-kubernetes-preserve-unknown-fields': true };
const names = fc.constantFrom('a', 'b', 'constructor', 'x/y');
const maybe = (fields) => fc.constantFrom({}, fields);
const merged = (...parts) => fc.tuple(...parts).map((all) => Object.assign({}, ...all));

const leaf = fc.constantFrom(
  { type: 'string' },
  { type: 'string', default: 'x' },
  { type: 'string', pattern: '(?i)^X+$', maxLength: 2 },
  { type: 'string', enum: ['x', 'y'] },
  { type: 'integer', minimum: 0, exclusiveMinimum: true },
  { type: 'number', maximum: 0.5, default: 0 },
  { type: 'integer', multipleOf: 2 },
  { type: 'boolean', default: false },
  { 'x-kubernetes-int-or-string': true },
  { 'x-kubernetes-int-or-string': true, anyOf: [{ type: 'integer' }, { type: 'string' }] },
  { type: 'array', items: { type: 'string' }, 'x-kubernetes-list-type': 'set' },
  { type: 'object', additionalProperties: true },
  { type: 'object', default: {}, properties: { a: { type: 'string', default: 'y' } } },
  {
    type: 'object',
    properties: { a: { type: 'string' }, b: { type: 'string' } },
    oneOf: [{ required: ['a'] }, { required: ['b'] }],
  },
  open,
);

function schemas(depth) {
  if (depth === 0) return merged(leaf, maybe({ nullable: true }));
  const inner = schemas(depth - 1);
  const properties = fc.dictionary(names, inner, { minKeys: 1, maxKeys: 3, noNullPrototype: true });
  const object = properties.map((fields) => ({ type: 'object', properties: fields }));
  const shape = fc.oneof(
    leaf,
    merged(object, maybe(open), fc.constantFrom({}, {}, { required: ['a'] })),
    merged(object, maybe(open), fc.constant({ 'x-kubernetes-embedded-resource': true })),
    inner.map((values) => ({ type: 'object', additionalProperties: values })),
    merged(
      inner.map((items) => ({ type: 'array', items })),
      maybe(open),
    ),
  );
  return merged(shape, maybe({ nullable: true }));
}

const junk = fc.constantFrom(null, 'x', 'xxx', 0, 1, 0.5, true, {}, { z: 1 }, [{ z: { z: null } }]);

/** Mostly of the schema's shape, with fields and values that do not belong. */
function values(schema) {
  const fields = Object.entries(schema.properties ?? {}).map(([name, field]) => [name, values(field)]);
  const extra = typeof schema.additionalProperties === 'object' ? values(schema.additionalProperties) : junk;
  const embedded = schema['x-kubernetes-embedded-resource'] && {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'p' },
  };
  const fitting = {
    object: () =>
      merged(fc.record({ z: extra, ...Object.fromEntries(fields) }, { requiredKeys: [] }), fc.constant(embedded)),
    array: () => fc.array(values(schema.items), { maxLength: 2 }),
    string: () => fc.constantFrom('x', 'y'),
    integer: () => fc.constant(1),
  }[schema.type];
  return fitting ? fc.oneof({ arbitrary: fitting(), weight: 5 }, fc.constant(null), junk) : junk;
}

describe("A CRD's schema, beside the API server", () => {
  const cluster = useCluster();

  it('prunes, defaults and refuses what the server does', async () => {
    const fields = fc.sample(schemas(3), { seed: 15, numRuns: 50 });
    const schema = { type: 'object', properties: Object.fromEntries(fields.map((field, at) => [`f${at}`, field])) };
    // Each field is a case of its own, so its default must not show in the others.
    for (const [name, field] of Object.entries(schema.properties))
      schema.properties[name] = { type: 'object', properties: { it: field } };
    const crd = crdOf('oracle');
    crd.spec.versions[0].schema.openAPIV3Schema = schema;
    await cluster.plane.installCrds([crd]);
    const identity = {
      apiVersion: `${groupOf('oracle')}/v1`,
      kind: 'Thing',
      metadata: { name: 't', namespace: 'default' },
    };
    const checked = checkable(schema);
    const validate = validatorFor(checked);
    const seen = { pruned: 0, refused: 0, kept: 0 };

    const cases = fc.oneof(...fields.map((field, at) => values(field).map((it) => [`f${at}`, it, field])));
    await fc.assert(
      fc.asyncProperty(cases, async ([name, it]) => {
        const resource = JSON.parse(JSON.stringify({ ...identity, [name]: { it } }));
        const stored = await cluster.client.create(resource, { dryRun: true, strict: false }).catch((error) => {
          if (!ApiError.is(error, 400, 422, 500)) throw error;
          return error;
        });
        const { value, pruned } = coerce(resource, checked);
        expect(validate(value).length > 0, stored.message ?? JSON.stringify(validate(value))).to.equal(
          stored instanceof Error,
        );
        if (!(stored instanceof Error)) expect(value[name]).to.deep.equal(stored[name]);
        seen[stored instanceof Error ? 'refused' : pruned.length > 0 ? 'pruned' : 'kept']++;
      }),
      { seed: 15, numRuns: 400 },
    );
    for (const count of Object.values(seen)) expect(count).to.be.above(30);
  });
});
