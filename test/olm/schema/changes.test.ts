import { expect } from 'chai';
import { schemaChanges } from '../../../src/olm/schema/changes.js';

/** Each version is `[name, its one field, flags]`. The first is stored. */
const crd = (versions, { webhook, storedVersions, extra } = {}) => ({
  spec: {
    conversion: { strategy: webhook ? 'Webhook' : 'None' },
    versions: versions.map(([name, field, flags], at) => ({
      ...{ name, served: true, storage: at === 0, ...flags },
      schema: { openAPIV3Schema: { type: 'object', properties: { [field]: { type: 'string', ...extra } } } },
    })),
  },
  status: { storedVersions: storedVersions ?? [versions[0][0]] },
});
const changes = (live, next) =>
  schemaChanges(live, next).map(({ version, next }) => `${version} against ${Object.keys(next.properties)}`);

describe('What a new CRD changes', () => {
  const [v1, v2] = [
    ['v1', 'a'],
    ['v2', 'b'],
  ];
  const webhook = { webhook: true };

  it('is nothing, if only words and spelling differ', () => {
    const extra = { description: 'New.', nullable: false, required: [], example: 'x' };
    expect(changes(crd([v1, v2]), crd([v1, v2], { extra }))).to.deep.equal([]);
  });

  it('is each served version whose schema differs, read in that version', () => {
    expect(changes(crd([v1, v2], webhook), crd([v1, ['v2', 'c']], webhook))).to.deep.equal(['v2 against c']);
    expect(changes(crd([v1, v2]), crd([v1, ['v2', 'c', { served: false }]]))).to.deep.equal([]);
  });

  it('includes a version that is new or newly stored, unless a webhook will convert to it', () => {
    expect(changes(crd([v1]), crd([v1, v2]))).to.deep.equal(['v1 against b']);
    expect(changes(crd([v1, v2]), crd([v2, v1]))).to.deep.equal(['v1 against b']);
    expect(changes(crd([v1]), crd([v2, v1], webhook))).to.deep.equal([]);
  });

  it('includes a stored version that is no longer served, since the server prunes as it reads', () => {
    const live = crd(
      [
        ['v2', 'a'],
        ['v1', 'a', { served: false }],
      ],
      { storedVersions: ['v1', 'v2'] },
    );
    expect(
      changes(
        live,
        crd([
          ['v2', 'a'],
          ['v1', 'c', { served: false }],
        ]),
      ),
    ).to.deep.equal(['v2 against c']);
  });

  it('includes what is stored in another version, when the webhook goes', () => {
    const live = crd([v2, v1], { webhook: true, storedVersions: ['v1', 'v2'] });
    expect(changes(live, crd([v2, v1]))).to.have.members(['v1 against b', 'v2 against a']);
  });
});
