import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { text } from 'node:stream/consumers';
import { succeed } from '../support/commands.js';

const ids = 65_536;
/** Whom the namespace's root stands for when the real root runs the suite. It is above what useradd and systemd hand out. */
const unprivilegedId = 1_900_000_000;
const isRoot = process.getuid() === 0;

/**
 * Runs a script as process 1 and root of new user, mount, network, IPC, UTS and PID namespaces. Outside of them it has
 * an ordinary user's rights. That user may read `folder` and add to it.
 */
export async function startInNamespaces(script: string, folder: string) {
  // Root goes on to run programs from this folder, so what is in it stays root's.
  if (isRoot)
    await succeed('sh', ['-c', `chgrp -R ${unprivilegedId} . && chmod -R g+rX . && chmod 1770 .`], { cwd: folder });
  const others = '--mount --net --ipc --uts --pid --fork --kill-child --mount-proc';
  // The ids can only be mapped from outside, once the namespace exists, so the shell waits for a line.
  const inside = `echo; read _ && exec setpriv --reuid=0 --regid=0 --clear-groups --inh-caps=-all unshare ${others} bash "$0"`;
  const child = spawn('unshare', ['--user', '--keep-caps', 'sh', '-c', inside, script], {
    cwd: folder,
    env: { PATH: process.env.PATH },
    detached: true,
  });
  const errors = text(child.stderr);
  const ended = once(child, 'close').then(async () => (await errors).trim());

  const made = await Promise.race([once(child.stdout, 'data').then(() => true), ended.then(() => false)]);
  if (!made) throw new Error(`This machine refuses a user namespace: ${await ended}`);
  try {
    for (const kind of ['uid', 'gid']) await mapIds(child.pid, kind);
  } catch (error) {
    child.stdin.end();
    const needs = `Debian's package uidmap, and a line such as ${userInfo().username}:300000:${ids} in /etc/subuid and /etc/subgid`;
    const advice = isRoot ? '' : `. A user other than root needs ${needs}.`;
    throw new Error(`This machine refuses to map ${ids} ids into a user namespace: ${error.message}${advice}`, {
      cause: error,
    });
  }
  child.stdin.on('error', () => {}).write('\n');
  return {
    /** Resolves with what the script wrote to standard error. */
    ended,
    stop: () => (child.stdin.end(), ended),
  };
}

/** Pods run as many users. An ordinary user has that many ids only as the subordinate ones that the machine grants. */
async function mapIds(pid: number, kind: string) {
  if (isRoot) return writeFileSync(`/proc/${pid}/${kind}_map`, `0 ${unprivilegedId} ${ids}\n`);
  const user = userInfo();
  const granted = readFileSync(`/etc/sub${kind}`, 'utf8')
    .split('\n')
    .map((line) => line.split(':'))
    .find(([name]) => name === user.username || name === String(user.uid));
  if (!granted) throw new Error(`/etc/sub${kind} has no line for ${user.username}`);
  await succeed(`new${kind}map`, [pid, 0, user[kind], 1, 1, granted[1], ids - 1].map(String));
}
