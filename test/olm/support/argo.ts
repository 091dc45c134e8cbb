/** Argo CD's verdict on a Subscription, by its original rules and by the later ones that also read `state`. */
export function argoHealth({ spec, status }) {
  const conditions = status?.conditions;
  const raised = (type) => conditions.find((condition) => condition.type === type && condition.status === 'True');
  if (!conditions) return { original: 'Progressing', later: 'Progressing' };

  const missing = conditions.some(
    ({ type, reason }) => type === 'InstallPlanMissing' && reason !== 'ReferencedInstallPlanNotFound',
  );
  if (missing || ['CatalogSourcesUnhealthy', 'InstallPlanFailed', 'ResolutionFailed'].some(raised)) {
    return { original: 'Degraded', later: 'Degraded' };
  }
  const pending = raised('InstallPlanPending');
  const original = pending ? 'Progressing' : 'Healthy';
  if (status.state === 'UpgradeFailed') return { original, later: 'Degraded' };
  const awaitsApproval =
    spec.installPlanApproval === 'Manual' && status.installedCSV && pending?.reason === 'RequiresApproval';
  return {
    original,
    later: awaitsApproval || (!pending && status.state === 'AtLatestKnown') ? 'Healthy' : 'Progressing',
  };
}

export const everywhere = (health) => ({ original: health, later: health });
