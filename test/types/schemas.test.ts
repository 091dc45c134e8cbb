import { expect } from 'chai';
import fc from 'fast-check';
import {
  defineKind,
  embedded,
  LabelSelector,
  PodTemplateSpec,
  Quantity,
  ResourceRequirements,
  z,
} from '../../src/index.js';
import { seeded } from '../graph/support.js';
import { useCluster } from '../support/index.js';

const uuid = (version) => `01234567-89ab-${version}def-8123-456789abcdef`;
const Named = z.object({ a: z.int() }).meta({ id: 'Named' });
const pod = { containers: [{ name: 'a', image: 'b', ports: [{ containerPort: 80 }] }], newField: { a: 1 } };

/** Each schema, with values that it takes and values that it refuses. */
const working = {
  string: [z.string().min(1).max(3), ['a'], ['', 'abcd', 1]],
  number: [z.number().gt(0).max(1.5), [0.5, 1], [0, 2, '1']],
  pipedText: [z.string().pipe(z.string().min(1)), ['a'], [1]],
  multiples: [z.int().multipleOf(2).multipleOf(3), [6], [4, 9]],
  int: [z.int(), [-3], [1.5]],
  int32: [z.int32(), [2 ** 31 - 1], [2 ** 31]],
  uint32: [z.uint32(), [2 ** 32 - 1], [-1]],
  float32: [z.float32(), [1.5, 2], ['1']],
  float64: [z.float64(), [1.5, 2], ['1']],
  boolean: [z.boolean(), [false], ['true']],
  any: [z.any(), [{ a: [1] }, 1], []],
  unknown: [z.unknown(), [{ a: [1] }, 'a'], []],
  enum: [z.enum(['a', 'b']), ['a'], ['c']],
  numericEnum: [z.enum({ A: 1, B: 2 }), [1], [3]],
  keyof: [z.keyof(z.object({ a: z.int() })), ['a'], ['b']],
  literal: [z.literal(['a', 1]), ['a', 1], ['b']],
  nullLiteral: [z.literal(['a', null]), ['a', null], ['b']],
  choiceOrNull: [z.union([z.literal('a'), z.null()]), ['a', null], ['b']],
  nullable: [z.enum(['a']).nullable(), ['a', null], ['b']],
  orNull: [z.union([z.int(), z.null()]), [1, null], ['a']],
  nonoptional: [z.string().optional().nonoptional(), ['a'], [1]],
  exactOptional: [z.object({ a: z.int().exactOptional() }), [{}, { a: 1 }], [{ a: 'b' }]],
  default: [z.object({ a: z.int().default(1), b: z.array(z.int()).default(() => []) }), [{}], [{ a: 'b' }]],
  prefault: [z.object({ a: z.object({ b: z.int().default(1) }).prefault({}) }), [{}], []],
  catch: [z.object({ a: z.int().catch(1) }), [{}, { a: 2 }], []],
  coerce: [z.coerce.number(), [1], ['a']],
  readonly: [z.array(z.int()).readonly(), [[1]], [['a']]],
  brand: [z.string().brand('a'), ['a'], [1]],
  lazy: [z.lazy(() => z.int()), [1], ['a']],
  array: [z.array(z.int()).min(1).max(2), [[1]], [[], [1, 2, 3]]],
  tuple: [z.tuple([z.int(), z.int()]), [[1, 2]], [[1], [1, 'a']]],
  strictObject: [z.strictObject({ a: z.int() }), [{ a: 1 }], [{ a: 1, b: 1 }, {}]],
  looseObject: [z.looseObject({ a: z.int() }), [{ a: 1, b: { c: 1 } }], [{}]],
  record: [z.record(z.enum(['a', 'b']), z.int()), [{ a: 1, b: 2 }], [{ a: 1 }]],
  partialRecord: [z.partialRecord(z.enum(['a', 'b']), z.int()), [{ a: 1 }], [{ a: 'b' }]],
  intersection: [z.object({ a: z.int() }).and(z.object({ b: z.int() })), [{ a: 1, b: 2 }], [{ a: 1 }]],
  choices: [z.union([z.literal('a'), z.enum(['b', 'c'])]), ['a', 'c'], ['d']],
  intOrString: [z.union([z.int().min(1), z.string().regex(/%$/)]), [1, '5%'], [0, '5', true]],
  intOrWord: [z.xor([z.int(), z.literal('a.b')]), [1, 'a.b'], ['axb']],
  named: [
    z.object({ one: Named.describe('One.'), other: Named.nullable() }),
    [{ one: { a: 1 }, other: null }],
    [{ one: {}, other: null }],
  ],
  notes: [z.string().meta({ title: 'A', examples: ['a'], deprecated: true, widget: 'text' }), ['a'], [1]],
  templateLiteral: [z.templateLiteral([z.int(), 'Mi']), ['5Mi'], ['5Gi']],
  flags: [z.string().regex(/^a.b$/is), ['A\nB'], ['ab']],
  refinedFlags: [z.string().regex(/^a$/i).refine(Boolean).describe('A.').optional(), ['A'], ['b']],
  sticky: [z.string().regex(/a/y), ['ab'], ['ba']],
  escapes: [z.string().regex(/^\u00e9\/\p{Lu}$/u), ['é/Ä'], ['é/ä']],
  patterns: [z.string().startsWith('x').endsWith('z').includes('y').lowercase(), ['xyz'], ['xz', 'xYyz']],
  uppercase: [z.string().uppercase(), ['A'], ['a']],
  stringFormat: [z.stringFormat('word', /^[a-z]+$/i), ['Ab'], ['1']],
  email: [z.email(), ['a@example.com'], ['a@b']],
  guid: [z.guid(), [uuid(0)], ['a']],
  uuid: [z.uuid(), [uuid(1)], [uuid(0)]],
  uuidv4: [z.uuidv4(), [uuid(4)], [uuid(1)]],
  uuidv6: [z.uuidv6(), [uuid(6)], [uuid(1)]],
  uuidv7: [z.uuidv7(), [uuid(7)], [uuid(1)]],
  url: [z.url(), ['https://example.com/a?b#c', 'mailto:a@example.com'], ['/a', 'a']],
  httpUrl: [z.httpUrl(), ['https://example.com'], ['a', 'ftp://example.com']],
  hostname: [z.hostname(), ['a-b.example.', 'a', '1.a1'], ['-a', 'a..b', 'a.'.repeat(130)]],
  longHostname: [z.hostname().max(3).endsWith('b'), ['a.b'], ['aa.b', 'a', '-b']],
  nanoid: [z.nanoid(), ['a'.repeat(21)], ['a']],
  cuid: [z.cuid(), ['c123456789'], ['a']],
  cuid2: [z.cuid2(), ['abc1'], ['A']],
  ulid: [z.ulid(), ['0'.repeat(26)], ['a']],
  xid: [z.xid(), ['a'.repeat(20)], ['a']],
  ksuid: [z.ksuid(), ['a'.repeat(27)], ['a']],
  ipv4: [z.ipv4(), ['10.0.0.1'], ['10.0.0.256']],
  ipv6: [z.ipv6(), ['::1', 'fe80::1', '::ffff:10.0.0.1'], ['10.0.0.1']],
  cidrv4: [z.cidrv4(), ['10.0.0.0/8'], ['10.0.0.0']],
  cidrv6: [z.cidrv6(), ['fe80::/10'], ['fe80::']],
  mac: [z.mac(), ['00:1a:2b:3c:4d:5e'], ['00:1a']],
  base64: [z.base64(), ['', 'YQ=='], ['YQ', '!']],
  base64url: [z.base64url(), ['Y_-a', 'YQ'], ['YQ==']],
  hex: [z.hex(), ['0aF'], ['g']],
  hash: [z.hash('md5'), ['a'.repeat(32)], ['a']],
  e164: [z.e164(), ['+15555550100'], ['1']],
  jwt: [z.jwt(), [`${btoa('{"alg":"HS256"}')}.e30.a`], ['a']],
  creditCard: [z.creditCard(), ['4242 4242 4242 4242'], ['1']],
  iban: [z.iban(), ['DE89370400440532013000'], ['DE00370400440532013000']],
  currencyCode: [z.currencyCode(), ['EUR'], ['EUX']],
  date: [z.iso.date(), ['2024-02-29'], ['2023-02-29']],
  time: [z.iso.time(), ['23:59'], ['24:00']],
  datetime: [z.iso.datetime(), ['2024-02-29T10:00:00.5Z'], ['2024-02-29T10:00:00+01:00']],
  offsetDatetime: [z.iso.datetime({ offset: true }), ['2024-02-29T10:00:00+01:00'], ['2024-02-29']],
  localDatetime: [z.iso.datetime({ local: true }), ['2024-02-29T10:00:00'], ['2024-02-29']],
  duration: [z.iso.duration(), ['PT5M', 'P1W', 'P1Y2DT0.5S'], ['5m', 'P', 'PT', 'P1W1D']],
  quantity: [Quantity, [2, '500m', '1.5Gi', '1e3'], ['1GB', 0.5]],
  selector: [LabelSelector, [{ matchExpressions: [{ key: 'a', operator: 'Exists' }] }], [{ matchLabels: { a: 1 } }]],
  resources: [ResourceRequirements, [{ limits: { cpu: 1, memory: '1Gi' } }], [{ limits: { cpu: 'a' } }]],
  podTemplate: [PodTemplateSpec, [{ metadata: { labels: { a: 'b' } }, spec: pod }], [{ spec: { containers: [{}] } }]],
  embedded: [embedded(), [{ a: { b: [1] } }], [1]],
};

const Tree = z.object({
  get children() {
    return z.array(Tree);
  },
});
const refused = {
  'the server stores a value as it is written': [
    ...[z.stringbool(), z.string().transform(Number), z.transform(String), z.preprocess(String, z.string())],
    ...[
      z.string().pipe(z.coerce.number()),
      z.codec(z.string(), z.int(), { decode: Number, encode: String }),
      z.success(z.int()),
    ],
    ...[
      z.stringbool().optional(),
      z.stringbool().default(true),
      z.array(z.stringbool()),
      z.record(z.string(), z.stringbool()),
    ],
  ],
  'JSON has no': [
    ...[
      z.date(),
      z.coerce.date(),
      z.bigint(),
      z.int64(),
      z.uint64(),
      z.map(z.string(), z.int()),
      z.set(z.int()),
      z.nan(),
    ],
    ...[z.symbol(), z.function(), z.file(), z.promise(z.int()), z.undefined(), z.void(), z.never(), z.literal(1n)],
  ],
  'in a CRD, null can be': [z.null(), z.literal(1).nullable()],
  'the server cannot run a custom check': [z.custom(), z.instanceof(URL)],
  'a CRD cannot express a union': [
    z.union([z.string(), z.boolean()]),
    z.discriminatedUnion('a', [z.object({ a: z.literal(1) }), z.object({ a: z.literal(2) })]),
  ],
  'a CRD cannot express an intersection': [
    z.intersection(z.string(), z.int()),
    z.string().regex(/a/).and(z.string().min(2)),
  ],
  'a CRD cannot express a recursive type': [Tree],
  'a CRD cannot express a': [z.json()],
  'the items of a list in a CRD all have one type': [z.tuple([z.int(), z.string()]), z.tuple([z.int()], z.string())],
  'a CRD has named fields or a typed map': [z.object({ a: z.int() }).catchall(z.int())],
  "the server's RE2 cannot run": [
    z.emoji(),
    z.string().regex(/(?!a)b/),
    z.string().regex(/(?<=a)b/),
    z.string().regex(/(a)\1/),
  ],
  "a CRD's default is a constant": [
    z.number().default(Math.random),
    z.number().default(Date.now),
    z.string().default(() => Date()),
  ],
  'the server gets multiples of a fraction wrong': [z.number().multipleOf(0.01)],
  'the server takes a default of null for none': [z.string().nullable().default(null)],
  'the server adds no key': [z.record(z.enum(['a']), z.int().default(1))],
  'its default does not fit': [z.int().min(1).default(0), z.int().min(1).catch(0), z.coerce.number().prefault('1')],
  "a CRD's schema cannot have": [
    z.array(z.int()).meta({ uniqueItems: true }),
    z.int().meta({ 'x-kubernetes-validation': [] }),
    z.looseRecord(z.string().regex(/a/), z.int()),
  ],
};

const kindWith = (fields) =>
  defineKind({ group: 'schemas.example', version: 'v1', kind: 'Box', spec: z.object(fields) });

describe('a schema', () => {
  const rule = { rule: 'self.min <= self.max', message: 'min is above max' };
  const range = z.object({ min: z.int(), max: z.int() }).meta({ 'x-kubernetes-validations': [rule] });
  const Box = kindWith({
    ...Object.fromEntries(Object.entries(working).map(([name, [schema]]) => [name, schema.optional()])),
    range: range.optional(),
  });
  const cluster = useCluster([Box]);
  const onServer = (spec) =>
    cluster.client
      .create(
        { apiVersion: Box.apiVersion, kind: 'Box', metadata: { namespace: 'default', name: 'a' }, spec },
        { dryRun: true },
      )
      .then(
        (made) => made.spec,
        (error) => `refused: ${error.message}`,
      );

  it('has a real server store just what Zod parses, and refuse what Zod does', async () => {
    const disagreements = [];
    for (const [name, [schema, good, bad]] of Object.entries(working)) {
      for (const value of [...good, ...bad]) {
        const [parsed, stored] = [schema.safeParse(value), await onServer({ [name]: value })];
        expect(parsed.success, `${name} ${JSON.stringify(value)}`).to.equal(good.includes(value));
        if (parsed.success && typeof stored !== 'string') expect(stored[name], name).to.deep.equal(parsed.data);
        else if (parsed.success || typeof stored !== 'string') disagreements.push([name, value, stored]);
      }
    }
    expect(disagreements).to.deep.equal([]);
  });

  it('carries a CEL rule', async () => {
    expect(await onServer({ range: { min: 2, max: 1 } })).to.include('min is above max');
    expect(await onServer({ range: { min: 1, max: 1 } })).to.deep.equal({ range: { min: 1, max: 1 } });
  });

  for (const [why, schemas] of Object.entries(refused)) {
    it(`is refused when its kind is defined, by its path, if ${why}`, () => {
      for (const [index, field] of schemas.entries())
        expect(() => kindWith({ field }), `schema ${index}`).to.throw(new RegExp(`^Box\\.spec\\.field\\S*: ${why}`));
    });
  }

  it('is tested above for every type that Zod has', () => {
    const tested = [...Object.values(working).map(([schema]) => schema), ...Object.values(refused).flat()];
    const inner = tested.flatMap((schema) => Object.values(schema.shape ?? {}));
    const abstract = /^Zod(Type|\w*Error|ISO\w+|FirstParty\w+|IssueCode|CompileAsync\w*)$/;
    const untested = Object.entries(z).filter(
      ([name, Type]) =>
        /^Zod/.test(name) && !abstract.test(name) && ![...tested, ...inner].some((each) => each instanceof Type),
    );
    expect(untested.map(([name]) => name)).to.deep.equal([]);
  });

  it('takes the same durations and host names as Zod, whose patterns the server cannot run', () => {
    const { properties } = Box.crd().spec.versions[0].schema.openAPIV3Schema.properties.spec;
    const cases = {
      duration: ['P', ['1Y', '2M', '3D', '4W', 'T', '5H', '6S', '.7S', '8']],
      hostname: ['', ['a', '1', '-', '.']],
    };
    for (const [name, [start, pieces]] of Object.entries(cases)) {
      const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 6 }).map((each) => start + each.join(''));
      const agrees = (text) =>
        new RegExp(properties[name].pattern).test(text) === working[name][0].safeParse(text).success;
      fc.assert(fc.property(texts, agrees), { ...seeded, numRuns: 3000 });
    }
  });
});
