import { assertClusterName } from '../../types/cluster-name.js';
import { BadEvent, quote, type CloudEvent } from '../event.js';
import type { Endpoint } from '../transport.js';

export interface Topics {
  sourceEvents: string;
  agentEvents: string;
  sourceBroadcast?: string | undefined;
  agentBroadcast?: string | undefined;
}

export interface Routes {
  subscriptions: string[];
  topicFor(event: CloudEvent): string;
  /** Throws if the event names another cluster than its topic, which is all that a broker's ACLs can vouch for. */
  check(topic: string, event: CloudEvent): void;
}

const share = '(?:\\$share/[a-z0-9-]+/)?';
const pair = '[a-z]+/(?:[a-z0-9-]+|\\+)/';

export const topicShapes = {
  sourceEvents: new RegExp(`^${share}${pair}${pair}sourceevents$`),
  agentEvents: new RegExp(`^${share}${pair}${pair}agentevents$`),
  sourceBroadcast: new RegExp(`^${share}${pair}sourcebroadcast$`),
  agentBroadcast: new RegExp(`^${share}${pair}agentbroadcast$`),
};

// Levels are counted from the end, so that a `$share` prefix moves none.
const sourceLevel = -4;
const ownerLevel = -2;

/** The source that the topics name, unless they leave it open with `+`. */
export function sourceIn(topics: Topics): string | undefined {
  const source = topics.agentEvents.split('/').at(sourceLevel);
  return source === '+' ? undefined : source;
}

export function routesFor(topics: Topics, endpoint: Endpoint): Routes {
  return endpoint.role === 'source' ? sourceRoutes(topics, endpoint.id) : agentRoutes(topics, endpoint.cluster);
}

function sourceRoutes(topics: Topics, source: string): Routes {
  if (!/^[a-z\d-]+$/.test(source)) {
    throw new Error(
      `The source id ${quote(source)} cannot be part of a topic: use lower-case letters, digits and dashes`,
    );
  }
  const outgoing = unshared(fill(topics.sourceEvents, sourceLevel, source));
  return {
    subscriptions: [fill(topics.agentEvents, sourceLevel, source), topics.agentBroadcast ?? []].flat(),
    topicFor({ extensions: { clustername = '' } }) {
      assertClusterName(clustername);
      return forCluster(outgoing, clustername);
    },
    check: assertSameCluster,
  };
}

function agentRoutes(topics: Topics, cluster: string): Routes {
  const source = sourceIn(topics);
  if (!source) throw new Error(`An agent serves one source: name it in place of the first + of ${topics.agentEvents}`);
  const own = (topic: string): string => forCluster(topic, cluster);
  const statuses = unshared(own(topics.agentEvents));
  const resyncs = topics.agentBroadcast ? unshared(own(topics.agentBroadcast)) : statuses;
  const broadcasts = topics.sourceBroadcast ? [fill(topics.sourceBroadcast, ownerLevel, source)] : [];
  return {
    subscriptions: [own(fill(topics.sourceEvents, sourceLevel, source)), ...broadcasts],
    topicFor: ({ type }) => (type.endsWith('.spec.resync_request') ? resyncs : statuses),
    // Only the source can publish on these topics, and the client checks the cluster that an event names.
    check: () => undefined,
  };
}

function assertSameCluster(topic: string, { extensions: { clustername = '' } }: CloudEvent): void {
  if (topic.split('/').at(ownerLevel) === clustername) return;
  throw new BadEvent('misaddressed', `it names the cluster ${quote(clustername)}, but came on ${quote(topic)}`);
}

export function forCluster(topic: string, cluster: string): string {
  return fill(topic, ownerLevel, cluster);
}

function fill(topic: string, level: number, name: string): string {
  const levels = topic.split('/');
  const present = levels.at(level);
  if (present !== '+' && present !== name) throw new Error(`The topic ${topic} is for ${present}, not for ${name}`);
  return levels.with(level, name).join('/');
}

/** Sharing applies to subscriptions alone, so one file can serve both ends. */
export function unshared(topic: string): string {
  return topic.replace(/^\$share\/[^/]+\//, '');
}
