import { expect } from 'chai';
import { loadCel } from '../../../../src/slices/cel.js';
import { evaluateRule, feedbackOf } from '../../../../src/controllers/agent/rules/feedback.js';
import { configFor, refusalOf } from '../../../../src/controllers/agent/rules/options.js';

const job = {
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name: 'a', labels: { 'a.b/c': 'dotted' } },
  spec: { suspend: false, huge: 2 ** 60 },
  status: {
    succeeded: 0,
    conditions: [
      { type: 'Other', status: 'False' },
      { type: 'Complete', status: 'True' },
    ],
  },
};
const read = (path: string) => feedbackOf(job, [{ type: 'JSONPaths', jsonPaths: [{ name: 'v', path }] }]);

describe('Feedback for a Go source', () => {
  for (const [path, fieldValue] of [
    ['.spec.suspend', { type: 'Boolean', boolean: false }],
    ['$.status.succeeded', { type: 'Integer', integer: 0 }],
    ['.metadata.labels.a\\.b/c', { type: 'String', string: 'dotted' }],
    [".metadata.labels['a.b/c']", { type: 'String', string: 'dotted' }],
    ['.status.conditions[-1].type', { type: 'String', string: 'Complete' }],
    ['.status.conditions[?(@.status != "True")].type', { type: 'String', string: 'Other' }],
    ['.status.constructor', undefined],
  ] as const) {
    it(`reads ${path}`, () =>
      expect([read(path).values[0]?.fieldValue, read(path).synced.status]).to.eql([fieldValue, 'True']));
  }

  it('says so for a path that it cannot follow, a value that is no scalar, and an integer that has been rounded', () => {
    for (const path of ['..name', '.status.conditions[0:1]', '.status.conditions[*].type', '.spec.huge']) {
      expect([read(path).values, read(path).synced.reason], path).to.eql([[], 'StatusFeedbackSyncFailed']);
    }
  });

  it('has the well-known values of a kind', () => {
    expect(feedbackOf(job, [{ type: 'WellKnownStatus' }]).values.map(({ name }) => name)).to.eql([
      'JobComplete',
      'JobSucceeded',
    ]);
  });

  it('evaluates conditions and their messages', async () => {
    const compile = await loadCel('object');
    const evaluate = (expression, more = {}) =>
      evaluateRule(job, { condition: 'Up', type: 'CEL', celExpressions: ['true', expression], ...more }, compile);
    expect(evaluate('object.spec.suspend')).to.eql({
      type: 'Up',
      status: 'False',
      reason: 'ConditionRuleEvaluated',
      message: 'Manifest is not Up',
    });
    expect(evaluate('true', { messageExpression: "result ? object.kind : 'no'" })).to.include({
      status: 'True',
      message: 'Job',
    });
    for (const broken of ['object.absent', '1 +', '1'])
      expect(evaluate(broken)).to.include({ status: 'False', reason: 'ConditionRuleExpressionError' });
  });
});

describe("A Go source's options", () => {
  const id = { group: '', resource: 'configmaps', namespace: 'shop', name: 'web-config' };

  it('are taken from the first config that matches and sets each', () => {
    const config = (name, fields) => ({ resourceIdentifier: { ...id, namespace: '*', name }, ...fields });
    const configs = [
      config('web.config', { updateStrategy: { type: 'ReadOnly' } }),
      config('web-c*config', { updateStrategy: { type: 'ReadOnly' } }),
      config('w*-*g', { feedbackRules: [{ type: 'first' }] }),
      config('*', { updateStrategy: { type: 'CreateOnly' }, feedbackRules: [{ type: 'second' }] }),
    ];
    expect(configFor(id, configs)).to.eql({
      updateStrategy: { type: 'CreateOnly' },
      feedbackRules: [{ type: 'first' }],
      conditionRules: undefined,
    });
  });

  const configured = (fields) => ({ manifestConfigs: [{ resourceIdentifier: id, ...fields }] });
  for (const [name, fields] of [
    ['updateStrategy type ""', configured({ updateStrategy: { type: '' } })],
    [
      'ignoreFields',
      configured({ updateStrategy: { type: 'ServerSideApply', serverSideApply: { ignoreFields: [{}] } } }),
    ],
    [
      'fieldManager',
      configured({ updateStrategy: { type: 'ServerSideApply', serverSideApply: { fieldManager: 'work-agent-2' } } }),
    ],
    [
      'the condition Complete',
      configured({ conditionRules: [{ condition: 'Complete', type: 'WellKnownConditions' }] }),
    ],
    ['propagationPolicy', { deleteOption: { propagationPolicy: 'Background' } }],
    [
      'an executer',
      { executer: { subject: { type: 'ServiceAccount', serviceAccount: { namespace: 'a:b', name: 'c' } } } },
    ],
    ['no manifests', { manifests: [] }],
    ['bytes of manifests', { manifests: [{ text: 'x'.repeat(512_000) }] }],
  ] as const) {
    it(`are refused by name: ${name}`, () => expect(refusalOf({ manifests: [job], ...fields })).to.contain(name));
  }
});
