import { expect } from 'chai';
import fc from 'fast-check';
import { loadCel } from '../../../../src/slices/cel.js';
import { readyExpressions } from '../../../../src/controllers/fleet/rules/ready-rules.js';
import { compileChecks, readinessOf } from '../../../../src/slices/readiness.js';
import { readRules } from '../../../../src/slices/rules.js';

/** Mostly the value that lets an object be ready, so that both verdicts are common. */
const mostly = <T>(usual: T, ...others: (T | undefined)[]) =>
  fc.oneof({ weight: 8, arbitrary: fc.constant(usual) }, fc.constantFrom(undefined, ...others));
const counts = (...names: string[]) => Object.fromEntries(names.map((name) => [name, mostly(2, 1, 3)]));
const conditions = (...all: [type: string, status: string, ...reasons: string[]][]) =>
  fc
    .tuple(
      ...all.map(([type, status, reason = 'R', ...others]) =>
        fc.record({ type: mostly(type), status: mostly(status, 'True', 'False'), reason: mostly(reason, ...others) }),
      ),
    )
    .map((list) => list.filter(({ type, status }) => type && status));

const kinds = {
  'apps/v1 Deployment': {
    spec: { replicas: mostly(2, 0), progressDeadlineSeconds: mostly(600, 2 ** 31 - 1) },
    status: {
      ...counts('replicas', 'updatedReplicas', 'readyReplicas', 'availableReplicas'),
      conditions: conditions(
        ['Available', 'True'],
        ['Progressing', 'True', 'NewReplicaSetAvailable', 'ProgressDeadlineExceeded'],
      ),
    },
  },
  'apps/v1 StatefulSet': {
    spec: {
      replicas: mostly(2, 0),
      updateStrategy: fc.constantFrom(
        undefined,
        { type: 'OnDelete' },
        { rollingUpdate: { partition: 0 } },
        { rollingUpdate: { partition: 1 } },
      ),
    },
    status: {
      ...counts('replicas', 'updatedReplicas', 'readyReplicas', 'currentReplicas'),
      currentRevision: mostly('a'),
      updateRevision: mostly('a', 'b'),
    },
  },
  'apps/v1 DaemonSet': {
    spec: {},
    status: {
      desiredNumberScheduled: fc.constantFrom(0, 2),
      ...counts('currentNumberScheduled', 'updatedNumberScheduled', 'numberAvailable', 'numberReady'),
    },
  },
  'batch/v1 Job': { spec: {}, status: { conditions: conditions(['Complete', 'True'], ['Failed', 'False']) } },
  'apiextensions.k8s.io/v1 CustomResourceDefinition': {
    spec: {},
    status: { conditions: conditions(['Established', 'True'], ['NamesAccepted', 'True']) },
  },
};

describe("The readiness rules that are sent to OCM's agent", () => {
  const remotely = async (manifest, annotations = {}) => {
    const compile = await loadCel('object');
    const programs = readyExpressions({ manifest, rules: readRules(annotations) }).map((text) => compile(text));
    return (object) => programs.every((program) => program(object) === true);
  };

  for (const [name, { spec, status }] of Object.entries(kinds)) {
    const [apiVersion, kind] = name.split(' ');
    it(`agree with the local ones on a ${kind}`, async () => {
      const isReady = await remotely({ apiVersion, kind, metadata: { name: 'a' } });
      const objects = fc.record({
        metadata: fc.record({
          generation: fc.constant(2),
          deletionTimestamp: mostly(undefined, '2026-01-01T00:00:00Z'),
        }),
        spec: fc.record(spec),
        status: fc.record({ ...status, observedGeneration: mostly(2, 1) }),
      });
      const verdicts = new Set();
      const agree = fc.property(objects, (fields) => {
        const object = JSON.parse(JSON.stringify({ apiVersion, kind, ...fields }));
        const { ready } = readinessOf(object);
        verdicts.add(ready);
        expect(isReady(object)).to.equal(ready);
      });
      fc.assert(agree, { seed: 6, numRuns: 200 });
      expect(verdicts.size).to.equal(2);
    });
  }

  it('give a CEL check the meaning that it has here, whatever its text', async () => {
    const met = { type: 'Up', status: 'True', reason: 'R' };
    const object = {
      apiVersion: 'a/v1',
      kind: 'Thing',
      metadata: { name: 'a' },
      note: 'self',
      status: { conditions: [met, { ...met, status: 'False' }] },
    };
    const verdicts = [];
    for (const check of [
      "self.note == 'self' // ends in a comment",
      "self.status.conditions.filter(object, object.status == 'True')",
      "self.status.conditions.filter(c, c.status == 'False')",
      'self.absent',
      'self.note',
    ]) {
      const annotations = { 'eno.azure.io/readiness': check };
      const { ready } = readinessOf(object, compileChecks(readRules(annotations), await loadCel()));
      expect((await remotely(object, annotations))(object), check).to.equal(ready);
      verdicts.push(ready);
    }
    expect(verdicts).to.eql([true, true, false, false, false]);
  });

  it('are none for a kind that has the name of a JavaScript built-in', () => {
    const manifest = { apiVersion: 'v1', kind: 'constructor', metadata: { name: 'a' } };
    expect(readyExpressions({ manifest, rules: readRules({}) })).to.eql([]);
  });

  it('take a status that is one generation behind for current only where writing it makes a generation', async () => {
    const annotations = { 'eno.azure.io/readiness': 'self.status.up' };
    const checks = compileChecks(readRules(annotations), await loadCel());
    const fieldsV1 = { 'f:status': { 'f:observedGeneration': {} } };
    const others = [{ manager: 'a' }, { fieldsV1: { 'f:spec': {} } }, { fieldsV1: { 'f:status': { 'f:up': {} } } }];
    for (const [managedFields, observedGeneration, ready] of [
      [[...others, { fieldsV1 }], 4, true],
      [[...others, { fieldsV1 }], 3, false],
      [[...others, { fieldsV1, subresource: 'status' }], 4, false],
      [[{ fieldsV1, subresource: 'status' }], 5, true],
      [undefined, 4, false],
    ]) {
      const metadata = { name: 'a', generation: 5, managedFields };
      const object = { apiVersion: 'a/v1', kind: 'Thing', metadata, status: { up: true, observedGeneration } };
      const verdicts = [readinessOf(object, checks).ready, (await remotely(object, annotations))(object)];
      expect(verdicts, JSON.stringify(object)).to.eql([ready, ready]);
    }
  });
});
