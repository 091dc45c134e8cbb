import { defineKind, z } from '../../../src/index.js';

const id = { group: 'hooks.example', kind: 'Box' };
const inches = z.object({ inches: z.int() });
export const BoxV2 = defineKind({ ...id, version: 'v2', spec: z.object({ size: inches }) });

export const Box = defineKind({
  ...id,
  version: 'v1',
  spec: inches.refine(({ inches }) => inches !== 13, 'is unlucky'),
  default({ metadata, spec }) {
    metadata.labels = {
      ...metadata.labels,
      'hooks.example/a~b': undefined,
      'hooks.example/size': spec.inches.toFixed(),
    };
  },
  validate({ spec }, { old, warn }) {
    if (spec.inches > 50) warn('That is large.');
    return [spec.inches > 99 && 'too large', spec.inches < (old?.spec.inches ?? 0) && 'it cannot shrink'].filter(
      Boolean,
    );
  },
  validateDelete: ({ metadata }, { user }) => metadata.annotations?.keep && `kept from ${user.username}`,
}).withVersion(BoxV2, {
  fromStorage: (box) => ({ ...box, spec: { size: box.spec } }),
  toStorage: (box) => ({ ...box, spec: { inches: box.spec.size.inches } }),
});

export const box = (name, spec, { apiVersion } = Box) => ({
  apiVersion,
  kind: 'Box',
  metadata: { namespace: 'default', name },
  spec,
});
