import { once } from 'node:events';
import { accessSync, constants, rmSync, statSync } from 'node:fs';
import { rm, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, delimiter, join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { installEnvtest } from './envtest.js';
import { spawnTethered, tetheredFolder } from './tether.js';

/** Programs that are installed together. */
export interface ProgramSet<Program extends string = string> {
  /** Names the set's folder in the cache. */
  name: string;
  programs: readonly Program[];
  /** The conda-forge packages that hold them. */
  conda: readonly string[];
  /** A way to fill `folder/bin` that needs no conda. */
  download?: (folder: string, env: NodeJS.ProcessEnv, say: (line: string) => void) => Promise<void>;
  /** Another set whose install may hold these programs too, which saves a second one. */
  comesWith?: ProgramSet;
  /** How to get them by hand, as the rest of a sentence. */
  otherwise: string;
}

export interface ProgramOptions {
  /** Defaults to `process.env`. */
  env?: NodeJS.ProcessEnv;
  /** Told of each step of an install. Defaults to standard error. */
  onProgress?: (line: string) => void;
}

export const controlPlanePrograms: ProgramSet<'etcd' | 'kube-apiserver' | 'kubectl'> = {
  name: 'kubernetes-1.34',
  programs: ['etcd', 'kube-apiserver', 'kubectl'],
  conda: ['kubernetes-server=1.34', 'kubernetes-client=1.34', 'etcd'],
  download: installEnvtest,
  otherwise: 'put them on PATH, or name their folder in KUBEBUILDER_ASSETS (`setup-envtest use -p path` prints one)',
};

export const controllerManagerProgram: ProgramSet<'kube-controller-manager'> = {
  name: 'kube-controller-manager-1.34',
  programs: ['kube-controller-manager'],
  conda: ['kubernetes-server=1.34'],
  comesWith: controlPlanePrograms,
  otherwise: 'put it on PATH or in KUBEBUILDER_ASSETS (the envtest archive does not hold it)',
};

export const mosquitto: ProgramSet<'mosquitto' | 'mosquitto_passwd' | 'mosquitto_pub' | 'mosquitto_sub'> = {
  name: 'mosquitto',
  programs: ['mosquitto', 'mosquitto_passwd', 'mosquitto_pub', 'mosquitto_sub'],
  conda: ['mosquitto'],
  otherwise: 'put them on PATH (apt install mosquitto mosquitto-clients; brew install mosquitto)',
};

/** The path of a program in `KUBEBUILDER_ASSETS` or else on PATH. */
export function findProgram(name: string, env = process.env): string | undefined {
  return findIn([env.KUBEBUILDER_ASSETS, ...(env.PATH ?? '').split(delimiter)], name);
}

/**
 * Returns the path of each program of a set. If the user lacks any of them, they all come from the cache, so that their
 * versions match, and are installed there first if need be.
 */
export async function ensurePrograms<Program extends string>(
  set: ProgramSet<Program>,
  { env = process.env, onProgress = (line) => console.error(line) }: ProgramOptions = {},
): Promise<Record<Program, string>> {
  const paths = (find: (program: string) => string | undefined): Record<Program, string> =>
    Object.fromEntries(set.programs.map((program) => [program, find(program)])) as Record<Program, string>;
  const missing = set.programs.filter((program) => !findProgram(program, env));
  if (missing.length === 0) return paths((program) => findProgram(program, env));

  const homeOf = ({ name }: ProgramSet): string =>
    resolve(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'weir', name);
  const home = homeOf(set.comesWith && holds(homeOf(set.comesWith), set) ? set.comesWith : set);
  if (!holds(home, set)) await install(set, missing.join(', '), home, env, onProgress);
  return paths((program) => findInstalled(home, program));
}

async function install(
  set: ProgramSet,
  missing: string,
  home: string,
  env: NodeJS.ProcessEnv,
  say: (line: string) => void,
): Promise<void> {
  const ways = new Map<string, (folder: string) => Promise<void>>();
  for (const name of ['micromamba', 'conda']) {
    const conda = findProgram(name, env);
    if (conda) ways.set(name, (folder) => installWithConda(conda, set.conda, folder, env));
  }
  const { download } = set;
  if (download) ways.set('a download', (folder) => download(join(folder, 'env'), env, say));

  const failures: string[] = [];
  for (const [way, fill] of ways) {
    say(`Installing ${missing} with ${way}, once, into ${home}`);
    const started = Date.now();
    const ticker = setInterval(
      () => say(`  still installing (${Math.round((Date.now() - started) / 1000)} s)`),
      10_000,
    );
    try {
      await publish(set, home, fill);
      return say(`Installed ${missing}`);
    } catch (error) {
      failures.push(`  With ${way}: ${(error as Error).message}`);
      say(`  ${way} did not work`);
    } finally {
      clearInterval(ticker);
    }
  }
  const advice = `Install micromamba, which can fetch ${set.conda.join(', ')} from conda-forge, or ${set.otherwise}.`;
  throw new Error([`Cannot find or install ${missing}. ${advice}`, ...failures].join('\n'));
}

/** Each install fills a folder of its own, and a link makes it visible once it is whole. The first link wins. */
async function publish(set: ProgramSet, home: string, fill: (folder: string) => Promise<void>): Promise<void> {
  // A damaged install's link goes now. Afterwards, the link that is there may be that of another which has just won.
  if (!holds(home, set)) rmSync(home, { force: true });
  const folder = await tetheredFolder(`${home}.`);
  try {
    await fill(folder.path);
    if (!holds(folder.path, set)) throw new Error(`it did not provide all of ${set.programs.join(', ')}`);
    await symlink(basename(folder.path), home);
    await folder.keep();
  } catch (error) {
    await folder.remove();
    if (!holds(home, set)) throw error;
  }
}

async function installWithConda(
  conda: string,
  packages: readonly string[],
  folder: string,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  // A package cache of its own, so that an interrupted or concurrent install cannot damage another's.
  const downloads = join(folder, 'downloads');
  const prefix = join(folder, 'env');
  const args = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  const child = spawnTethered(conda, [...args, ...packages], { env: { ...env, CONDA_PKGS_DIRS: downloads } });
  const [out, errors] = await Promise.all([text(child.stdout!), text(child.stderr!), once(child, 'exit')]);
  if (child.exitCode !== 0) throw new Error((out + errors).trim().split('\n').slice(-3).join(' '));
  await rm(downloads, { recursive: true, force: true });
}

function holds(root: string, { programs }: ProgramSet): boolean {
  return programs.every((program) => findInstalled(root, program));
}

function findInstalled(root: string, name: string): string | undefined {
  return findIn([join(root, 'env', 'bin'), join(root, 'env', 'sbin')], name);
}

function findIn(folders: (string | undefined)[], name: string): string | undefined {
  return folders.flatMap((folder) => (folder ? resolve(folder, name) : [])).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
