import { expect } from 'chai';
import fc from 'fast-check';
import { abridged, summarize, summaryLines } from '../../../src/controllers/diff/summary.js';
import { crdOf } from '../../olm/support/bundles.js';

const rbac = 'rbac.authorization.k8s.io/v1';
const object = (kind, name, fields = {}, metadata = {}, apiVersion = 'v1') => ({
  ...{ apiVersion, kind, metadata: { name, ...metadata } },
  ...fields,
});
const rule = (verbs, resources, more = {}) => ({ verbs, apiGroups: [''], resources, ...more });
const binding = (name, { namespace = undefined, account = 'app', kind = namespace ? 'Role' : 'ClusterRole' } = {}) =>
  object(
    namespace ? 'RoleBinding' : 'ClusterRoleBinding',
    name,
    { roleRef: { kind, name }, subjects: [{ kind: 'ServiceAccount', name: account, namespace: 'team' }] },
    { namespace },
    rbac,
  );
const role = (name, rules, metadata = {}) =>
  object(metadata.namespace ? 'Role' : 'ClusterRole', name, { rules }, metadata, rbac);
const grant = (name, rules, options = {}) => [
  role(name, rules, { namespace: options.namespace }),
  binding(name, options),
];
const summaryOf = (before, after, more = {}) =>
  Object.fromEntries(
    summarize({ objects: before }, { objects: after, ...more }).map((each) => [each.title, each.lines]),
  );
const rightsOf = (before, after) => {
  const summary = summaryOf(before, after);
  return [summary['Permissions gained'] ?? [], summary['Permissions lost'] ?? []];
};

describe('the summary of a change', () => {
  it('names the images of containers, init containers and operands that change, at any depth', () => {
    const job = (tag, initContainers = []) => {
      const env = [
        { name: 'RELATED_IMAGE_DB', value: `db:${tag}` },
        { name: 'MODE', value: tag },
      ];
      const containers = [
        { name: 'main', image: `app:${tag}`, env },
        { name: 'proxy', image: 'proxy:1' },
      ];
      return object('CronJob', 'a', {
        spec: { jobTemplate: { spec: { template: { spec: { containers, initContainers } } } } },
      });
    };
    expect(summaryOf([job('1')], [job('2', [{ name: 'setup', image: 'setup:1' }])])).to.eql({
      Images: [
        'CronJob a, container main: app:1 -> app:2',
        'CronJob a, container main, RELATED_IMAGE_DB: db:1 -> db:2',
        'CronJob a, container setup: (none) -> setup:1',
      ],
    });
  });

  describe('of permissions', () => {
    const everywhere = (what) => `ServiceAccount team/app, cluster-wide: ${what}`;
    const get = [rule(['get'], ['pods'])];

    it('is empty however roles are named and rules are grouped', () => {
      const some = (...values) => fc.subarray(values, { minLength: 1 });
      const rules = fc.array(
        fc.record({
          verbs: some('get', 'list', '*'),
          apiGroups: some('', 'apps'),
          resources: some('pods', 'jobs', '*'),
        }),
      );
      const isSame = (all) => {
        const split = all.flatMap((each) => each.verbs.map((verb) => ({ ...each, verbs: [verb] })));
        expect(
          rightsOf(
            grant('old', all),
            split.flatMap((each, at) => grant(`new-${at}`, [each])),
          ),
        ).to.eql([[], []]);
      };
      fc.assert(fc.property(rules, isSame), { seed: 16, numRuns: 50 });
    });

    const cases: [string, object[], object[], string[], string[]][] = [
      [
        'only the verbs and resources that differ',
        grant('a', [rule(['get', 'delete'], ['pods'])]),
        grant('b', [rule(['get', 'list'], ['pods', 'secrets', 'nodes'])]),
        [everywhere('get, list on nodes, secrets'), everywhere('list on pods')],
        [everywhere('delete on pods')],
      ],
      ['a wildcard as covering', grant('a', get), grant('a', [rule(['*'], ['*'])]), [everywhere('* on *')], []],
      [
        'a limit to names that is lifted',
        grant('a', [rule(['get'], ['pods'], { resourceNames: ['one'] })]),
        grant('a', get),
        [everywhere('get on pods')],
        [],
      ],
      [
        "the set's own accounts first, and a subresource as kubectl spells it",
        [],
        [role('loose', get), ...grant('a', [rule(['get'], ['jobs/status'], { apiGroups: ['batch'] })])],
        [everywhere('get on jobs.batch/status'), 'Holders of an unbound ClusterRole, where bound: get on pods'],
        [],
      ],
      ['a wider scope', grant('a', get, { namespace: 'team' }), grant('a', get), [everywhere('get on pods')], []],
      [
        'a ClusterRole that is bound in a namespace',
        [],
        [role('a', get), binding('a', { namespace: 'shop', kind: 'ClusterRole' })],
        ['ServiceAccount team/app, in shop: get on pods'],
        [],
      ],
      [
        'another account',
        grant('a', get),
        grant('a', get, { account: 'other' }),
        ['ServiceAccount team/other, cluster-wide: get on pods'],
        [everywhere('get on pods')],
      ],
      [
        'URLs',
        grant('a', [{ verbs: ['get'], nonResourceURLs: ['/debug/*'] }]),
        grant('a', [{ verbs: ['get'], nonResourceURLs: ['/debug/vars', '/metrics'] }]),
        [everywhere('get on /metrics')],
        [everywhere('get on /debug/*')],
      ],
      [
        'a role from elsewhere',
        [],
        [binding('cluster-admin')],
        [everywhere('all that ClusterRole cluster-admin allows')],
        [],
      ],
      [
        'what is aggregated into the built-in roles',
        [],
        [role('a', get, { labels: { 'rbac.authorization.k8s.io/aggregate-to-view': 'true' } })],
        ['Holders of ClusterRole view, where bound: get on pods'],
        [],
      ],
      ['nothing for an unbound role with a new name', [role('a', get)], [role('b', get)], [], []],
      [
        'an unbound role that gains what another has',
        [role('a', get), role('b', [])],
        [role('a', get), role('b', get)],
        ['Holders of ClusterRole b, where bound: get on pods'],
        [],
      ],
    ];
    for (const [title, before, after, gained, lost] of cases)
      it(`shows ${title}`, () => expect(rightsOf(before, after)).to.eql([gained, lost]));

    it('follows an aggregated role to the roles that it selects', () => {
      const aggregationRule = { clusterRoleSelectors: [{ matchLabels: { to: 'a' } }] };
      const before = [{ ...role('a', []), aggregationRule }, binding('a')];
      const [gained] = rightsOf(before, [...before, role('b', get, { labels: { to: 'a' } })]);
      expect(gained).to.eql([everywhere('get on pods')]);
    });

    it('shows a rule of a billion rights whole', () => {
      const many = Array.from({ length: 1000 }, (_, at) => `n${at}`);
      const [gained] = rightsOf([], grant('a', [{ verbs: many, apiGroups: many, resources: many }]));
      expect(gained).to.have.length(1);
      expect(gained[0]).to.include('n999 on n0, n1');
    });
  });

  it('names the versions and fields that a CRD loses', () => {
    const after = crdOf('app', ['v2']);
    after.spec.versions[0].schema.openAPIV3Schema = { type: 'object' };
    expect(summaryOf([crdOf('app', ['v1', 'v2'])], [after])).to.eql({
      'Removed from CRDs': ['things.app.example.com: version v1', 'things.app.example.com: field * of v2'],
    });
  });

  it('follows webhooks by their own names, and ignores their authority', () => {
    const rules = [{ operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: ['pods'] }];
    const hook = (name, caBundle, more = {}) => ({
      ...{ name, rules, clientConfig: { caBundle, service: { namespace: 'team', name: 'app', path: '/check' } } },
      ...more,
    });
    const config = (name, webhooks) =>
      object('ValidatingWebhookConfiguration', name, { webhooks }, {}, 'admissionregistration.k8s.io/v1');
    const converted = crdOf('app');
    converted.spec.conversion = {
      strategy: 'Webhook',
      webhook: { clientConfig: { url: 'https://example.com/token' } },
    };
    const before = [config('a', [hook('same', 'x'), hook('lax', 'x', { failurePolicy: 'Ignore' }), hook('old', 'x')])];
    const after = [config('b', [hook('same', 'y'), hook('lax', 'y'), hook('new', 'y')]), converted];
    expect(summaryOf(before, after).Webhooks).to.eql([
      'Validating lax: failurePolicy Ignore -> Fail',
      'Validating new: added, for CREATE of pods (core/v1), with failurePolicy Fail, served by team/app:443/check',
      'Conversion of things.app.example.com: added, served by example.com',
      'Validating old: removed',
    ]);
  });

  it('lists what is pruned, what has a tombstone and what a Patch deletes, and nothing that is kept', () => {
    const patch = (name, ops) =>
      object('Patch', name, { patch: { apiVersion: 'v1', kind: 'ConfigMap', ops } }, {}, 'eno.azure.io/v1');
    const before = [
      ...['pruned', 'patched'].map((name) => object('ConfigMap', name)),
      object('ConfigMap', 'kept', {}, { annotations: { 'weir.dev/keep': 'true' } }),
      ...[crdOf('app'), object('Namespace', 'stays'), object('Namespace', 'goes'), patch('withdrawn', [])],
    ];
    const after = [
      patch('patched', []),
      patch('other', [{ op: 'add', path: '/metadata/deletionTimestamp', value: 'now' }]),
    ];
    expect(summaryOf(before, after, { tombstones: [object('Namespace', 'goes')] })).to.eql({
      'Objects to be deleted': ['ConfigMap other', 'ConfigMap pruned', 'Namespace goes'],
    });
  });

  it('reads fields of any type', () => {
    const hooks = object('MutatingWebhookConfiguration', 'a', {}, {}, 'admissionregistration.k8s.io/v1');
    const neverThrows = (junk) => {
      const fields = { rules: junk, subjects: junk, aggregationRule: junk, webhooks: junk, spec: junk };
      const before = [...grant('a', []), hooks, crdOf('app')];
      const after = [...before.map((each) => ({ ...each, ...fields })), { ...binding('b'), roleRef: junk }];
      expect(summarize({ objects: before }, { objects: after })).to.be.an('array');
    };
    fc.assert(fc.property(fc.jsonValue(), neverThrows), { seed: 16 });
  });

  it('is abridged section by section, and has no control codes', () => {
    const maps = Array.from({ length: 500 }, (_, at) => object('ConfigMap', `map-${at}`));
    const pod = object('Pod', 'a', { spec: { containers: [{ name: 'a', image: `\u001b[2J\n${'😀'.repeat(5000)}` }] } });
    const lines = summaryLines(abridged(summarize({ objects: maps }, { objects: [pod] })));
    expect(lines.join('').length).to.be.below(2500);
    expect(lines.join('')).not.to.match(/[\p{Cc}\p{Cs}]/u);
    expect(lines.at(-1)).to.equal(`  and ${500 - (lines.length - 4)} more, which weir diff shows`);
  });
});
