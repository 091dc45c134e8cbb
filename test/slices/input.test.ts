import { expect } from 'chai';
import { objectsIn } from '../../src/slices/input.js';
import { configMap, eno, object, overrides, patchOf, secret, times } from './objects.js';

const refusal = (...values) =>
  objectsIn(
    values.map((value, index) => ({ value, origin: `document ${index + 1}` })),
    'shop',
  ).then(
    () => 'accepted',
    ({ message }) => message,
  );

describe('objectsIn', () => {
  const annotated = (annotations) => configMap('a', {}, eno(annotations));
  const overriding = (...list) => configMap('a', {}, overrides(...list));
  const cases = [
    ['text', 'expected a Kubernetes object'],
    [{ kind: 'Pod' }, 'apiVersion is missing'],
    [configMap(1234), 'metadata.name must be a string'],
    [configMap('../secrets/a'), 'metadata.name "../secrets/a" is not valid'],
    [configMap('a', { a: 'x'.repeat(1_400_000) }), 'and the limit is 1310720'],
    [secret('a', { stringData: { pin: 1234 } }), 'stringData.pin must be a string'],
    [object('eno.azure.io/v1', 'Patch', 'a'), 'patch: Invalid input: expected object'],
    [patchOf(configMap('a'), [{ op: 'add', path: 'data', value: 1 }]), 'patch.ops[0].path: expected a JSON pointer'],
    [patchOf(configMap('a'), [{ op: 'add', path: '/data' }]), 'patch.ops[0].value: '],
    [patchOf(configMap('a'), [{ op: 'merge', path: '/data' }]), 'patch.ops[0].op: '],
    [patchOf({ ...configMap('a'), apiVersion: '../v1' }, []), 'apiVersion "../v1" is not valid'],
    [annotated({ overrides: '[{"value": hunter2' }), 'annotation eno.azure.io/overrides: it is not JSON'],
    [annotated({ overrides: '{}' }), 'overrides: Invalid input: expected array'],
    [overriding({ path: 'self.a', conditon: 'false' }), 'item 1: Unrecognized key: "conditon"'],
    [overriding({ path: 'self.a' }, { path: 'data.a' }), 'item 2: "data.a" is no path'],
    [overriding({ path: 'self.a', value: 0, valueExpression: '1' }), 'both value and valueExpression'],
    [overriding({ path: 'self.a', condition: 'other.a' }), 'condition is not valid CEL: there is no variable other'],
    [overriding(...Array(101).fill({ path: 'self.a' })), '<=100 items'],
    [annotated({ readiness: 'pathManagedByEno' }), 'there is no variable pathManagedByEno'],
    [annotated({ 'readiness-group': 1 }), 'readiness-group must be a string'],
    [annotated({ 'readiness-group': 'first' }), 'readiness-group must be an integer, not "first"'],
    [annotated({ 'deletion-group': '1.5' }), 'deletion-group must be an integer'],
    [annotated({ 'deletion-strategy': 'keep' }), 'must be "orphan" or "foreground"'],
    [annotated({ 'reconcile-interval': '5' }), 'must be a duration'],
    [annotated({ 'fail-open': 'yes' }), 'must be "true" or "false"'],
    [{ kind: 'List', items: [configMap('a'), null] }, 'item 2: expected a Kubernetes object'],
  ];
  for (const [value, message] of cases) {
    it(`refuses with: ${message}`, async () =>
      expect(await refusal(value))
        .to.match(/^document 1/)
        .and.contain(message));
  }

  it('refuses two different manifests for one object', async () => {
    const named = object('v1', 'ConfigMap', 'a', { metadata: { namespace: 'shop' } });
    expect(await refusal(configMap('a'), named)).to.equal(
      'document 2: ConfigMap shop/a is also in document 1, with different content',
    );
  });

  it('refuses the first object past the limit', async () => {
    expect(await refusal(...times(50_001, (n) => configMap(`c${n}`)))).to.equal(
      'document 50001: a set holds at most 50000 objects',
    );
  });
});
