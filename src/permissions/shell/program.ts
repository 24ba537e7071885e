// The terms in which well-known programs are described.
import { flagValues, literal, type Arguments, type Word } from './words.ts';

/** Which files a program skips as it goes down a folder. */
export interface Descent {
  skipsHidden?: boolean;
  skipsIgnored?: boolean;
  only?: string[];
  except?: string[];
  exceptFolders?: string[];
}

export interface FileUse {
  path: Word;
  /** `list` learns only names and sizes. */
  kind: 'list' | 'read' | 'write' | 'remove';
  descent?: Descent;
  /** The file or folder that it is copied to. */
  copiedTo?: Word;
}

export interface Effects {
  /** `files`: it changes the files in `uses` and does nothing else. */
  changes: 'nothing' | 'files' | 'anything';
  uses: FileUse[];
}

export interface Program {
  /** Flags that take a value. */
  valued?: string;
  /** Flags with which it writes, runs other programs, or takes file names from elsewhere. */
  unsafe?: string;
  /** Whatever follows its first operand is no flag. */
  flagsFirst?: boolean;
  /** Puts arguments that getopt would misread into a form that it reads. */
  respell?(words: Word[]): Word[];
  /** Left out if no argument is a file. */
  uses?(args: Arguments): FileUse[];
  /** Default: nothing. */
  changes?(args: Arguments): Effects['changes'];
}

export const as = (kind: FileUse['kind'], words: Word[], descent?: Descent): FileUse[] =>
  words.map((path) => ({ path, kind, descent }));
export const orHere = (words: Word[]) => (words.length > 0 ? words : [literal('.')]);
export const nothingIf = (isPlain: boolean): Effects['changes'] => (isPlain ? 'nothing' : 'anything');

/** For programs whose first operand is a pattern or a script, unless a flag gave one. */
export function inputs(args: Arguments): Word[] {
  const given = args.flags.some(({ name }) => /^(-[ef]|--(regexp|expression|file|from-file))$/.test(name));
  return given || args.operands[0]?.glob ? args.operands : args.operands.slice(1);
}

export const scriptFiles = (args: Arguments) => as('read', flagValues(args, '-f --file --from-file'));
