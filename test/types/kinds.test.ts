import { expect } from 'chai';
import { Condition, defineKind, Ingress, NetworkPolicy, setCondition, z } from '../../src/index.js';
import { admit } from '../../src/testing/index.js';
import { parseDuration } from '../../src/types/duration.js';
import { useCluster } from '../support/index.js';

describe('defineKind', () => {
  const id = { group: 'kinds.example', version: 'v1', kind: 'Box' };
  const Box = defineKind({
    ...id,
    spec: z.object({
      size: z.int().positive().default(1),
      weight: z.number().gt(0).lt(10).optional(),
      shape: z.literal('cube').optional(),
      contact: z.email().optional(),
      note: z.string().nullable().optional(),
      tags: z.record(z.string(), z.string()).optional(),
      extra: z.unknown().optional(),
      parts: z
        .array(z.strictObject({ name: z.string() }))
        .max(2)
        .optional(),
    }),
    status: z.object({ conditions: z.array(Condition).optional() }),
  });
  const cluster = useCluster([Box]);
  const box = (spec) => ({
    apiVersion: Box.apiVersion,
    kind: 'Box',
    metadata: { namespace: 'default', name: 'a' },
    spec,
  });

  it('gives a CRD and a parser that accept, default and refuse alike', async () => {
    const onServer = (spec) =>
      cluster.client.create(box(spec), { dryRun: true }).then(
        (made) => made.spec,
        () => 'refused',
      );
    const here = (spec) =>
      Promise.resolve()
        .then(() => Box.parse(box(spec)).spec)
        .catch(() => 'refused');
    const good = [
      {},
      { weight: 0.5, shape: 'cube', note: null, tags: { a: 'b' }, extra: { any: [1] }, parts: [{ name: 'x' }] },
    ];
    const bad = [
      { size: 0 },
      { size: 1.5 },
      { weight: 10 },
      { shape: 'ball' },
      { tags: { a: 1 } },
      { parts: [{}] },
      { contact: 'x' },
    ];
    for (const spec of good)
      expect([await onServer(spec), await here(spec)]).to.deep.equal(Array(2).fill({ size: 1, ...spec }));
    for (const spec of bad)
      expect([await onServer(spec), await here(spec)], JSON.stringify(spec)).to.deep.equal(['refused', 'refused']);
  });

  it('names the field that is wrong, or that a CRD cannot express', () => {
    expect(() => Box.parse(box({ size: 'big' }))).to.throw(/^Invalid Box: spec.size: .*expected number/);
    const spec = z.object({ either: z.union([z.string(), z.boolean()]) });
    expect(() => defineKind({ ...id, spec }).crd()).to.throw('Box.spec.either: a CRD cannot express a union');
    expect(() => defineKind({ ...id, spec: z.object({ at: z.date() }) }).crd()).to.throw(
      'Box.spec.at: JSON has no date.',
    );
  });

  it('names what is wrong with a definition', () => {
    const spec = z.object({});
    expect(() => defineKind({ ...id, spec: { a: z.string() } })).to.throw('The spec of Box has to be a Zod schema');
    expect(() => defineKind({ ...id, spec, group: 'farm' }).crd()).to.throw('"farm" has to be a domain');
    expect(() => defineKind({ ...id, spec, version: '1.0' }).crd()).to.throw('"1.0" cannot name a kind or a version');
  });

  it("has its schema's defaults filled in before `admit` calls a hook", async () => {
    const hooks = { validate: ({ spec }) => `size is ${spec.size}` };
    expect(await admit(Box, box({}), { hooks }).catch(String)).to.equal('Error: size is 1');
  });

  it('forms regular plurals', () => {
    expect([Box.plural, Ingress.plural, NetworkPolicy.plural]).to.deep.equal(['boxes', 'ingresses', 'networkpolicies']);
  });
});

describe('setCondition', () => {
  it('moves lastTransitionTime only with the status, and leaves other conditions alone', () => {
    const other = { type: 'Other', status: 'True' };
    const first = setCondition([other], { type: 'Ready', status: 'False', reason: 'A' }, 1500);
    const second = setCondition(first, { type: 'Ready', status: 'False', reason: 'B' }, 5000);
    expect(second).to.deep.equal([
      other,
      { type: 'Ready', status: 'False', reason: 'B', lastTransitionTime: '1970-01-01T00:00:01Z' },
    ]);
    expect(setCondition(second, { type: 'Ready', status: 'True' }, 9000)[1].lastTransitionTime).to.equal(
      '1970-01-01T00:00:09Z',
    );
  });
});

describe('parseDuration', () => {
  it('reads what Go reads', () => {
    expect(['1h30m', '1.5s', '250ms', '0'].map(parseDuration)).to.deep.equal([5_400_000, 1500, 250, 0]);
    expect(['', '10', '1d', '1m ', '-1s'].map(parseDuration)).to.deep.equal(Array(5).fill(undefined));
  });
});
