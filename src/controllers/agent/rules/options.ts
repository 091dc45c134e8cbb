import { matchesGlob } from '../../../types/glob.js';
import type { ManifestBundle, ManifestConfig, ResourceId } from '../../../types/manifest-bundle.js';
import { groupOf, type KubeObject } from '../../../types/object.js';
import { assertManifest, groupKindOf } from '../../../slices/identity.js';
import { manifestAnnotations } from '../../../slices/names.js';
import { deletionStrategyAnnotation, enoPrefix } from '../../../slices/rules.js';
import { guessPlural, type Kinds } from '../../fleet/kinds.js';
import { bundleLimits, bytesOf } from '../../fleet/rules/bundle.js';

/** The options about status are stored in an annotation, and an object's annotations may take 256 KiB in all. */
const statusOptionBytes = 128 * 1024;

const strategies: Record<string, Record<string, string>> = {
  Update: {},
  ServerSideApply: {},
  CreateOnly: { [`${enoPrefix}disable-updates`]: 'true' },
  ReadOnly: { [`${enoPrefix}disable-reconciliation`]: 'true' },
};

/** Names the first option that a slice cannot honour. Applying the rest of such a bundle could do what it forbids. */
export function refusalOf({
  deleteOption,
  executer,
  manifestConfigs = [],
  manifests,
}: ManifestBundle): string | undefined {
  const refuse = (option: string): string => `${option} is not supported by this agent`;
  const quoted = (text: string): string => JSON.stringify(text.slice(0, 60));
  if (manifests.length === 0) return 'the bundle has no manifests';
  if (bytesOf(manifests) > bundleLimits.manifestBytes)
    return refuse(`more than ${bundleLimits.manifestBytes} bytes of manifests`);
  const policy = deleteOption?.propagationPolicy ?? '';
  if (!['', 'Foreground', 'Orphan', 'SelectivelyOrphan'].includes(policy))
    return refuse(`propagationPolicy ${quoted(policy)}`);
  const { type, serviceAccount: account } = executer?.subject ?? {};
  if (
    executer &&
    (type !== 'ServiceAccount' || ![account?.namespace, account?.name].every((name) => /^[a-z\d.-]+$/.test(name ?? '')))
  ) {
    return refuse('an executer that is not a named ServiceAccount');
  }
  if (JSON.stringify(manifestConfigs).length > statusOptionBytes)
    return refuse(`more than ${statusOptionBytes} bytes of manifestConfigs`);

  for (const { updateStrategy: strategy, conditionRules = [] } of manifestConfigs) {
    if (strategy && !Object.hasOwn(strategies, strategy.type))
      return refuse(`updateStrategy type ${quoted(strategy.type)}`);
    const { ignoreFields = [], fieldManager } = strategy?.serverSideApply ?? {};
    if (ignoreFields.length > 0) return refuse('ignoreFields');
    if (fieldManager && fieldManager !== 'work-agent')
      return refuse(`a fieldManager of its own, ${quoted(fieldManager)},`);
    // OCM's agent stops applying a manifest that has this condition, and a slice has no such rule.
    if (conditionRules.some(({ condition }) => condition === 'Complete')) return refuse('the condition Complete');
    const other = conditionRules.find(({ type }) => type !== 'CEL');
    if (other) return refuse(`conditionRules type ${quoted(other.type)}`);
  }
  return undefined;
}

/** The annotations that make a slice treat a manifest as the bundle's options ask. */
export function directivesFor(manifest: unknown, bundle: ManifestBundle, kinds: Kinds): Record<string, string> {
  if (!isManifest(manifest)) return {};
  const id = resourceIdOf(manifest, kinds);
  const { type = 'Update', serverSideApply } = configFor(id, bundle.manifestConfigs).updateStrategy ?? {};
  const { propagationPolicy, selectivelyOrphans } = bundle.deleteOption ?? {};
  const rules = propagationPolicy === 'SelectivelyOrphan' ? (selectivelyOrphans?.orphaningRules ?? []) : [];
  const orphaned =
    propagationPolicy === 'Orphan' || rules.some((rule) => idFields.every((field) => rule[field] === id[field]));
  return {
    ...strategies[type],
    ...(type === 'ServerSideApply' && !serverSideApply?.force && { [manifestAnnotations.force]: 'false' }),
    ...(orphaned ? { [manifestAnnotations.keep]: 'true' } : { [deletionStrategyAnnotation]: 'foreground' }),
  };
}

const idFields = ['group', 'resource', 'namespace', 'name'] as const;

/** A kind that is neither served nor defined has no objects yet, so a guess at its plural does no harm. */
export function resourceIdOf(object: KubeObject, kinds: Kinds): ResourceId {
  const { plural, namespaced } = kinds.get(groupKindOf(object)) ?? {
    plural: guessPlural(object.kind),
    namespaced: true,
  };
  const { name, namespace } = object.metadata;
  return {
    group: groupOf(object.apiVersion),
    resource: plural,
    namespace: namespaced ? namespace || 'default' : '',
    name,
  };
}

/** For each of strategy, feedback and conditions, the first config that matches and sets it. */
export function configFor(
  id: ResourceId,
  configs: readonly ManifestConfig[] = [],
): Omit<ManifestConfig, 'resourceIdentifier'> {
  const matching = configs.filter(
    ({ resourceIdentifier: wanted }) =>
      wanted.group === id.group &&
      wanted.resource === id.resource &&
      matchesGlob(wanted.namespace, id.namespace) &&
      matchesGlob(wanted.name, id.name),
  );
  return {
    updateStrategy: matching.find((config) => config.updateStrategy)?.updateStrategy,
    feedbackRules: matching.find((config) => config.feedbackRules?.length)?.feedbackRules,
    conditionRules: matching.find((config) => config.conditionRules?.length)?.conditionRules,
  };
}

export function isManifest(value: unknown): value is KubeObject {
  try {
    assertManifest(value);
    return true;
  } catch {
    return false;
  }
}
