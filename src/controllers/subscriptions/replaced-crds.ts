import { CustomResourceDefinition, type Client } from '../../index.js';
import { crdsAmong } from '../../olm/render/shipped.js';
import { markOf } from '../../slices/mark.js';
import { providedShare } from '../../slices/rules.js';
import { compareShares } from '../slices/rules/comparison.js';
import { localSetKey, type Operator, type OtherOperators } from './rules/operator.js';
import type { Candidate } from './rules/run.js';

/**
 * The live CRDs that a candidate would replace, each with its `next` content. It leaves those that a higher version of its
 * package keeps. Only the CRD itself can tell that, since the higher version may no longer ship it.
 */
export async function* crdsReplacedBy(
  operator: Operator,
  { bundle, rendered, transformed }: Candidate,
  others: Pick<OtherOperators, 'hasCrd'>,
  client: Pick<Client, 'get'>,
  signal: AbortSignal,
): AsyncGenerator<{ live: CustomResourceDefinition; next: CustomResourceDefinition }> {
  const { package: name, version } = bundle!.release;
  for (const next of crdsAmong(transformed ?? rendered!.objects)) {
    if (!others.hasCrd(operator, next.metadata.name)) continue;
    const live = await client.get(CustomResourceDefinition, next.metadata, { signal });
    if (!live) continue;
    const mark = markOf(live);
    const keeper = mark ? mark.shared : providedShare(live.metadata.annotations);
    const isOutranked = keeper?.name === name && compareShares(keeper, { name, version }) > 0;
    if (!isOutranked || mark?.set === localSetKey(operator)) yield { live, next };
  }
}
