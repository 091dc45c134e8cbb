import { z } from 'zod';
import { Condition } from '../conditions.js';
import { defineKind } from '../custom-kind.js';
import type { ObjectOf } from '../kind.js';
import { LabelSelector, ObjectReference, olm, Strings, Time } from './common.js';

const spec = z
  .object({
    targetNamespaces: Strings.describe('The namespaces to watch. With neither this nor a selector, all are watched.'),
    selector: LabelSelector.describe('Picks the namespaces to watch, when `targetNamespaces` is empty.'),
    serviceAccountName: z.string().describe("Installs in this namespace are limited to this account's rights."),
    staticProvidedAPIs: z.boolean().describe('Has no effect.'),
    upgradeStrategy: z.string().describe('Has no effect: a failed upgrade can always move on to a later one.'),
  })
  .partial();

const status = z.object({
  namespaces: Strings.optional().describe('The namespaces watched. One empty string stands for all.'),
  serviceAccountRef: ObjectReference.optional(),
  conditions: z.array(Condition).optional(),
  lastUpdated: Time,
});

export type OperatorGroup = ObjectOf<typeof OperatorGroup>;
export const OperatorGroup = defineKind({
  ...olm,
  version: 'v1',
  kind: 'OperatorGroup',
  shortNames: ['og'],
  spec: spec
    .optional()
    .describe('What the operators of this namespace watch, and with whose rights they are installed.'),
  status,
});
