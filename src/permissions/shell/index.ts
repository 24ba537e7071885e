import { effectsOf } from './programs.ts';
import { parseScript, type Invocation } from './script.ts';
import type { Word } from './words.ts';

/** Whether the command is certain to change no file, so that no checkpoint needs to scan around it. */
export async function isReadOnlyCommand(command: string): Promise<boolean> {
  const { invocations, redirects, unclear } = await parseScript(command, '/');
  return (
    !unclear &&
    redirects.every(({ target, writes }) => !writes || isStandardDevice(target)) &&
    invocations.every(changesNothing)
  );
}

function changesNothing({ words, assignments, approval }: Invocation): boolean {
  // nohup writes nohup.out.
  if (approval === 'none') return !words[0]?.text.endsWith('nohup');
  return approval === 'rule' && assignments.length === 0 && effectsOf(words)?.changes === 'nothing';
}

export function isStandardDevice(word: Word): boolean {
  return /^\/dev\/(null|stdin|stdout|stderr|zero|u?random)$/.test(word.text);
}
