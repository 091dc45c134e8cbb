import { z } from 'zod';
import { Condition } from '../conditions.js';
import { defineKind } from '../custom-kind.js';
import type { ObjectOf } from '../kind.js';
import { olm, Strings } from './common.js';

const Conditions = z.array(Condition);

const spec = z
  .object({
    conditions: Conditions.describe('Written by the operator. `Upgradeable=False` holds its next upgrade.'),
    overrides: Conditions.describe("Written by an administrator. Each stands in for the operator's of the same type."),
    deployments: Strings.describe("The operator's Deployments."),
    serviceAccounts: Strings.describe('The accounts that may write this object.'),
  })
  .partial();

const v2 = defineKind({
  ...olm,
  version: 'v2',
  kind: 'OperatorCondition',
  shortNames: ['condition'],
  spec: spec.optional().describe('What the operator of the ClusterServiceVersion of this name says about itself.'),
  status: z.object({ conditions: Conditions.optional().describe('A copy of `spec.conditions`, once they are seen.') }),
});

export type OperatorCondition = ObjectOf<typeof v2>;
export const OperatorCondition: typeof v2 = {
  ...v2,
  /** Older operators use v1, and a cluster that OLM has run on may list it as a stored version. */
  crd() {
    const crd = v2.crd();
    const stored = crd.spec.versions[0]!;
    return {
      ...crd,
      spec: { ...crd.spec, versions: [{ ...structuredClone(stored), name: 'v1', storage: false }, stored] },
    };
  },
};
