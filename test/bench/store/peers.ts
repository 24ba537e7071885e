// The fastest forms of the ways in which other agents checkpoint.
import { execFile, execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { cacheFolder } from '../../../scripts/lib/places.mjs';
import { timed } from '../support/timing.ts';

export interface Contender {
  name: string;
  /** Tells it of the step that is about to change these files; with none, of a command. Gives the time taken. */
  before?(files?: string[]): Promise<number>;
  checkpoint(): Promise<{ ms: number; id: unknown }>;
  /** With its safety snapshot. Gives the time taken. */
  restore(id: unknown, files: string[]): Promise<number>;
  /** On disk. */
  bytes(): number;
  /** Borrows the tuned git's first snapshot, which its own could only repeat. That saves the run a minute. */
  borrow?(): void;
  stop?(): Promise<unknown>;
}

const TUNED = { 'feature.manyFiles': true, 'core.untrackedCache': true, 'index.skipHash': true };

/** The PATH to find git and jj on: `folder`, or conda-forge's builds in the cache, and then the user's own. */
export function peerPath(folder?: string): string {
  const home = path.join(cacheFolder(), 'peers');
  if (!folder && !fs.existsSync(home)) {
    const from = ['--override-channels', '-c', 'conda-forge'];
    spawnSync('micromamba', ['create', '--yes', '--quiet', '--prefix', home, ...from, 'git', 'jujutsu']);
  }
  return [folder ?? path.join(home, 'bin'), process.env.PATH].join(path.delimiter);
}

export function versionOf(program: string, PATH: string): string | undefined {
  return spawnSync(program, ['--version'], { env: { PATH }, encoding: 'utf8' }).stdout?.trim();
}

function diskUse(folder: string): number {
  return parseInt(execFileSync('du', ['-sk', folder], { encoding: 'utf8' })) * 1024;
}

function runner(program: string, cwd: string, env: NodeJS.ProcessEnv) {
  return async (args: string[], input?: string): Promise<string> => {
    const running = promisify(execFile)(program, args, { cwd, env, maxBuffer: 1 << 28 });
    running.child.stdin!.end(input);
    return (await running).stdout;
  };
}

async function shadowGit(root: string, folder: string, PATH: string, config: Record<string, unknown>) {
  const env = {
    PATH,
    GIT_DIR: folder,
    GIT_WORK_TREE: root,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_CONFIG_GLOBAL: '/dev/null',
  };
  const git = runner('git', root, env);
  await git(['init', '--quiet']);
  const always = {
    'gc.auto': 0,
    'maintenance.auto': false,
    'user.name': 'Peer',
    'user.email': 'peer@example.com',
  };
  for (const [key, value] of Object.entries({ ...always, ...config }))
    await git(['config', key, String(value)]);
  fs.mkdirSync(path.join(folder, 'info'), { recursive: true });
  fs.writeFileSync(path.join(folder, 'info', 'exclude'), '/.jj\n');
  return git;
}

function contender(
  name: string,
  objects: string,
  snapshot: () => Promise<unknown>,
  restore: (id: string, files: string[]) => Promise<unknown>,
  identify?: () => Promise<string>,
): Contender {
  return {
    name,
    async checkpoint() {
      const { ms, result } = await timed(snapshot);
      return { ms, id: String(identify ? await identify() : result).trim() };
    },
    restore: async (id, files) => (await timed(() => restore(id as string, files))).ms,
    bytes: () => diskUse(objects),
  };
}

async function indexGit(
  name: string,
  root: string,
  folder: string,
  PATH: string,
  config: Record<string, unknown>,
) {
  const git = await shadowGit(root, folder, PATH, config);
  const plain = Object.keys(config).length === 0;
  const snapshot = async () => {
    await git(['add', '-A']);
    return git(plain ? ['commit', '--quiet', '--allow-empty', '-m', 'checkpoint'] : ['write-tree']);
  };
  const restore = async (id: string) => {
    await snapshot();
    await git(['read-tree', '-u', '--reset', id]);
  };
  const identify = plain ? () => git(['rev-parse', 'HEAD^{tree}']) : undefined;
  return { ...contender(name, path.join(folder, 'objects'), snapshot, restore, identify), git };
}

async function plumbingGit(root: string, folder: string, PATH: string) {
  const git = await shadowGit(root, folder, PATH, TUNED);
  const snapshot = async () => {
    const lists = await Promise.all([
      git(['diff-files', '--name-only', '-z']),
      git(['ls-files', '--others', '--exclude-standard', '-z']),
    ]);
    const changed = lists.join('');
    if (changed !== '') {
      // It exits with 1 when nothing is ignored.
      const listed = await git(['check-ignore', '--no-index', '--stdin', '-z'], changed).catch(() => '');
      const ignored = new Set(listed.split('\0'));
      const files = changed.split('\0').filter((file) => !ignored.has(file));
      await git(['update-index', '--add', '--remove', '-z', '--stdin'], files.join('\0'));
    }
    return git(['write-tree']);
  };
  return contender('git plumbing', path.join(folder, 'objects'), snapshot, async (id, files) => {
    await snapshot();
    await git([
      '--literal-pathspecs',
      'checkout',
      id,
      '--',
      ...files.map((file) => path.relative(root, file)),
    ]);
  });
}

async function jujutsu(root: string, folder: string, PATH: string) {
  fs.mkdirSync(folder);
  const config = path.join(folder, 'config.toml');
  fs.writeFileSync(
    config,
    'snapshot.max-new-file-size = "64MiB"\nuser = { name = "Peer", email = "peer@example.com" }\n',
  );
  const env = { PATH, HOME: folder, JJ_CONFIG: config };
  // Made in an empty folder and moved in, since `init` would take the first snapshot untimed.
  await runner('jj', folder, env)(['git', 'init', '--no-colocate', 'empty']);
  fs.renameSync(path.join(folder, 'empty', '.jj'), path.join(root, '.jj'));
  const jj = runner('jj', root, env);
  return contender(
    'jj',
    path.join(root, '.jj', 'repo'),
    () => jj(['util', 'snapshot']),
    (id) => jj(['op', 'restore', id]),
    () => jj(['op', 'log', '--ignore-working-copy', '--no-graph', '-n1', '-T', 'id']),
  );
}

export async function startPeers(
  root: string,
  scratch: string,
  PATH: string,
  wanted?: string[],
): Promise<Contender[]> {
  const at = (name: string) => path.join(scratch, name);
  const canWatch = execFileSync('git', ['version', '--build-options'], { env: { PATH } }).includes(
    'fsmonitor',
  );
  const makers = {
    plain: () => indexGit('git plain', root, at('plain'), PATH, {}),
    tuned: () => indexGit('git tuned', root, at('tuned'), PATH, TUNED),
    fsmonitor:
      canWatch &&
      (async () => {
        const peer = await indexGit('git fsmonitor', root, at('fsmonitor'), PATH, {
          ...TUNED,
          'core.fsmonitor': true,
        });
        return { ...peer, stop: () => Promise.allSettled([peer.git(['fsmonitor--daemon', 'stop'])]) };
      }),
    plumbing: () => plumbingGit(root, at('plumbing'), PATH),
    jj: !!versionOf('jj', PATH) && (() => jujutsu(root, at('jj'), PATH)),
  };
  const peers: Contender[] = [];
  const canBorrow = (name: string) =>
    ['plain', 'fsmonitor'].includes(name) && (wanted?.includes('tuned') ?? true);
  for (const [name, make] of Object.entries(makers)) {
    if (!make || !(wanted?.includes(name) ?? true)) continue;
    const borrow = () => void execFileSync('cp', ['-al', at('tuned/objects'), at(name)]);
    peers.push({ ...(await make()), borrow: canBorrow(name) ? borrow : undefined });
  }
  return peers;
}
