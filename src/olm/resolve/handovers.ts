import { orRefusal } from '../refusal.js';
import type { Neighbour, Neighbourhood } from './neighbourhood.js';
import { subscribedPackage, upgrades } from './offers.js';
import { releaseOf, type Release } from './requirements.js';

/** The other operators whose installed version provides one of this release's APIs. */
export function rivalsOf(release: Release, around: Neighbourhood): { api: string; rival: Neighbour }[] {
  return release.provides.flatMap((api) =>
    around
      .offering(api)
      .filter(({ installed }) => installed && installed.package !== release.package && installed.provides.includes(api))
      .map((rival) => ({ api, rival })),
  );
}

/** Whether an operator's Subscription leads it to a version without this API. */
export function givesUp({ subscription, installed }: Neighbour, api: string, { catalogs }: Neighbourhood): boolean {
  const leadsThere = (): boolean => {
    const subscribed = subscribedPackage(subscription!, catalogs);
    const passed = new Set<string>();
    for (let at = installed; at && !passed.has(at.name);) {
      if (!at.provides.includes(api)) return true;
      passed.add(at.name);
      const [next] = upgrades(subscribed, at);
      at = next && releaseOf(next.record);
    }
    return false;
  };
  return subscription !== undefined && orRefusal(leadsThere) === true;
}

/** Whether `heir` provides an API that the hop from `from` to `to` gives up. */
export function takesOver(heir: Release, from: Release | undefined, to: Release): boolean {
  return heir.provides.some((api) => from?.provides.includes(api) && !to.provides.includes(api));
}

/** The installed versions that a hop has to wait for. Of two operators that swap APIs, one goes when the other stands by. */
export function handoversTo(release: Release, replaced: Release | undefined, around: Neighbourhood): string[] {
  const waits = rivalsOf(release, around).filter(
    ({ api, rival: { standingBy } }) =>
      !standingBy || standingBy.provides.includes(api) || !takesOver(standingBy, replaced, release),
  );
  return [...new Set(waits.map(({ rival }) => rival.installed!.name))];
}
