import { expect } from 'chai';
import { loadCel } from '../../src/slices/cel.js';
import { compileChecks, readinessOf } from '../../src/slices/readiness.js';
import { object } from './objects.js';

const condition = (type, status = 'True', reason = 'Because') => ({ type, status, reason });
const live = (apiVersion, kind, spec, status) =>
  object(apiVersion, kind, 'x', { metadata: { generation: 2 }, spec, status });

describe('readiness by kind', () => {
  const counts = { observedGeneration: 2, replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2 };
  const rolledOut = {
    ...counts,
    conditions: [condition('Available'), condition('Progressing', 'True', 'NewReplicaSetAvailable')],
  };
  const deployment = (status) =>
    live('apps/v1', 'Deployment', { replicas: 2, progressDeadlineSeconds: 600 }, { ...rolledOut, ...status });
  const stateful = (updateStrategy, status) =>
    live('apps/v1', 'StatefulSet', { replicas: 2, updateStrategy }, { ...counts, currentReplicas: 2, ...status });
  const daemons = {
    observedGeneration: 2,
    desiredNumberScheduled: 1,
    currentNumberScheduled: 1,
    updatedNumberScheduled: 1,
    numberAvailable: 1,
  };
  const crd = (...conditions) => live('apiextensions.k8s.io/v1', 'CustomResourceDefinition', {}, { conditions });

  const cases = {
    'a Deployment that has rolled out': [deployment({}), 'ready'],
    'a Deployment with the status of an earlier generation': [deployment({ observedGeneration: 1 }), 'waiting'],
    'a Deployment with old pods': [deployment({ replicas: 3 }), 'waiting'],
    'a Deployment that is short of pods': [deployment({ availableReplicas: 1 }), 'waiting'],
    'a Deployment that is still progressing': [
      deployment({ conditions: [condition('Available'), condition('Progressing')] }),
      'waiting',
    ],
    'a Deployment past its deadline': [
      deployment({ conditions: [condition('Progressing', 'False', 'ProgressDeadlineExceeded')] }),
      'failed',
    ],
    'a StatefulSet on one revision': [stateful({}, {}), 'ready'],
    'a StatefulSet between revisions': [stateful({}, { currentRevision: 'a', updateRevision: 'b' }), 'waiting'],
    'a StatefulSet updated down to its partition': [
      stateful({ rollingUpdate: { partition: 1 } }, { updatedReplicas: 1 }),
      'ready',
    ],
    'a StatefulSet that is updated on delete': [stateful({ type: 'OnDelete' }, { readyReplicas: 0 }), 'ready'],
    'a DaemonSet with every pod ready': [live('apps/v1', 'DaemonSet', {}, { ...daemons, numberReady: 1 }), 'ready'],
    'a DaemonSet with a pod unready': [live('apps/v1', 'DaemonSet', {}, daemons), 'waiting'],
    'a DaemonSet that nobody has seen': [live('apps/v1', 'DaemonSet', {}, { desiredNumberScheduled: 0 }), 'waiting'],
    'a Job that has only started': [live('batch/v1', 'Job', {}, { startTime: '2024-01-01T00:00:00Z' }), 'waiting'],
    'a complete Job': [live('batch/v1', 'Job', {}, { conditions: [condition('Complete')] }), 'ready'],
    'a failed Job': [live('batch/v1', 'Job', {}, { conditions: [condition('Failed')] }), 'failed'],
    'an established CRD': [crd(condition('Established')), 'ready'],
    'a CRD whose names are taken': [crd(condition('NamesAccepted', 'False')), 'failed'],
    'a claim that is not bound': [live('v1', 'PersistentVolumeClaim', {}, { phase: 'Pending' }), 'ready'],
    "another group's Deployment": [live('example.com/v1', 'Deployment', {}, {}), 'ready'],
  };
  for (const [name, [object, expected]] of Object.entries(cases)) {
    it(`takes ${name} as ${expected}`, () => {
      const { ready, failed } = readinessOf(object);
      expect(ready ? 'ready' : failed ? 'failed' : 'waiting').to.equal(expected);
    });
  }
});

describe('readiness by CEL', () => {
  const since = '2024-01-02T03:04:05Z';
  const status = {
    n: 2,
    ratio: 0.5,
    size: '1Gi',
    blob: 'aGk=',
    conditions: [{ ...condition('Up'), lastTransitionTime: since }],
  };
  const widget = live('example.com/v1', 'Widget', { n: 2 }, status);
  const compiled = async (...expressions) =>
    compileChecks({ checks: expressions.map((text) => ['check', text]) }, await loadCel());
  const judged = async (...expressions) => readinessOf(widget, await compiled(...expressions));

  for (const expression of [
    'self.status.n + 1 == 3 && self.status.n >= self.spec.n && self.status.ratio < 1',
    "self.status.conditions.exists(c, c.type == 'Up') && !has(self.status.other) && 'n' in self.status",
    "compareResourceQuantities(self.status.size, '1024Mi') == 0 && compareResourceQuantities('500m', '0.6') == -1",
    "string(base64.decode(self.status.blob)) == 'hi' && self.kind.replace('W', 'w').charAt(0) == 'w'",
    "self.status.?other.orValue('none') == 'none' && [1, 1, 2].distinct().slice(1, 2) == [2]",
  ]) {
    it(`passes ${expression}`, async () => expect(await judged(expression)).to.eql({ ready: true }));
  }

  it('takes its time from a true condition', async () => {
    expect(await judged("self.status.conditions.filter(c, c.type == 'Up')")).to.eql({ ready: true, since });
  });

  it('is not ready on false, an empty list, another type or an error, even if other checks pass', async () => {
    for (const [expression, hint] of [
      ['false', ''],
      ['[]', ''],
      ["'true'", ': it gives neither a boolean nor a list of conditions'],
      ['self.status.absent == 1', ': a field that it reads is missing, or of another type'],
    ]) {
      expect(await judged('true', expression)).to.eql({ ready: false, why: `check does not pass${hint}` });
    }
  });

  it('does not pass on the status of an earlier generation', async () => {
    const stale = live('example.com/v1', 'Widget', {}, { observedGeneration: 1 });
    expect(readinessOf(stale, await compiled('true')).ready).to.equal(false);
  });

  it('refuses what does not compile, or is past the limits', async () => {
    const compile = await loadCel();
    for (const text of [
      'self.',
      'other == 1',
      'nothing(self)',
      `${'('.repeat(99)}1${')'.repeat(99)}`,
      `'${'x'.repeat(5000)}'`,
    ]) {
      expect(() => compileChecks({ checks: [['check', text]] }, compile), text).to.throw(
        'annotation check is not valid CEL',
      );
    }
  });
});
