import type { ClusterServiceVersion } from '../types/olm/index.js';
import { olmMarks, recordLabel } from './names.js';
import { propertiesAnnotation } from './render/properties.js';

/**
 * What a cache keeps of a ClusterServiceVersion whose content is stored elsewhere: one that Weir has completed from its
 * set, or a copy that OLM made. Informers are shared only if they have the same transform, so each of them needs this.
 */
export function csvSummary(csv: ClusterServiceVersion): ClusterServiceVersion {
  const { labels = {}, annotations = {} } = csv.metadata;
  const isWeirs = recordLabel in labels && !(olmMarks.managed in labels);
  if (!isWeirs && !(olmMarks.copiedFrom in labels)) return csv;
  const { displayName, version, replaces, customresourcedefinitions: crds } = csv.spec;
  const isRead = (name: string): boolean => /^(olm\.|weir\.dev\/)/.test(name) || name === propertiesAnnotation;
  const owned = crds?.owned?.map(({ name, version, kind }) => ({ name, version, kind }));
  return {
    ...csv,
    metadata: {
      ...csv.metadata,
      annotations: Object.fromEntries(Object.entries(annotations).filter(([name]) => isRead(name))),
    },
    spec: { displayName, version, replaces, customresourcedefinitions: { owned }, install: { strategy: 'deployment' } },
  };
}
