import { execFile } from 'node:child_process';
import { hasCode } from './errors.ts';

/** Gives no output if the program is missing or fails. */
function outputOf(program: string, args: string[]): Promise<string> {
  return new Promise((resolve) => {
    const env = { PATH: process.env.PATH, SystemRoot: process.env.SystemRoot };
    execFile(program, args, { env, timeout: 2000, windowsHide: true }, (_error, stdout) => resolve(stdout));
  });
}

/** The leader's process group, and those that its descendants have moved to, as `timeout` and `setsid` do. */
async function groupsUnder(leader: number): Promise<Set<number>> {
  const table = (await outputOf('ps', ['-A', '-o', 'pid=,ppid=,pgid=']))
    .trim()
    .split('\n')
    .map((row) => row.trim().split(/\s+/).map(Number));
  const groups = new Set([leader]);
  for (const group of groups) {
    const members = new Set(table.filter((row) => row[2] === group).map((row) => row[0]));
    for (const [, parent, childGroup] of table) if (childGroup && members.has(parent)) groups.add(childGroup);
  }
  return groups;
}

function signalGroups(groups: Set<number>, signal: NodeJS.Signals): void {
  for (const group of groups) {
    try {
      process.kill(-group, signal);
    } catch (error) {
      if (!hasCode(error, 'ESRCH', 'EPERM')) throw error;
    }
  }
}

/** Asks a command's processes to end, waits for `grace`, then ends those that are left. */
export async function killTree(leader: number, grace: () => Promise<unknown>): Promise<void> {
  if (process.platform === 'win32') {
    await outputOf('taskkill', ['/pid', String(leader), '/t', '/f']);
    return;
  }
  const groups = await groupsUnder(leader);
  signalGroups(groups, 'SIGTERM');
  await grace();
  signalGroups(groups, 'SIGKILL');
}
