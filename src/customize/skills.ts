import path from 'node:path';
import { t } from '@vscode/l10n';
import { z } from 'zod';
import { Effort } from '../protocol/interaction.ts';
import { grantId } from './approvals.ts';
import type { Scope } from './config-file.ts';
import { locationsOf, ownHooks, qualified, type Library, type Location } from './definitions.ts';
import { entriesOf, markdownFilesIn } from './files.ts';
import { listOf, Switch, Text, Words, type MarkdownFile } from './front-matter.ts';
import type { Hook } from './hooks/config.ts';
import { commandsIn } from './skill-template.ts';

/** A skill or a slash command. It holds only the rights that have been approved. */
export interface Skill {
  /** Without the slash. */
  name: string;
  description: string;
  argumentHint?: string;
  scope: Scope;
  path: string;
  /** A skill's own folder. A command has none. */
  directory?: string;
  body: string;
  argumentNames: string[];
  variables: Record<string, string>;
  userInvocable: boolean;
  modelInvocable: boolean;
  allowedTools: string[];
  disallowedTools: string[];
  hooks: Hook[];
  mayRunCommands: boolean;
  /** The files that it is meant for. */
  paths: string[];
  model?: string;
  effort?: Effort;
  /** Set when it runs in a subagent. */
  fork?: { agent?: string; background: boolean };
}

const MAX_DESCRIPTION = 1536;
/** YAML takes `argument-hint: [file]` for a list. */
const Hint = z.union([Text, z.array(z.coerce.string()).transform((items) => `[${items.join(', ')}]`)]);

export function loadSkills(library: Library): Skill[] {
  const { problems } = library.sources;
  const skills = new Map<string, Skill>();
  const add = (file: string, location: Location, fallbackName: string, directory?: string) => {
    const markdown = library.read(file, location.scope);
    if (!markdown || markdown.broken) return;
    const written = directory === undefined ? undefined : markdown.get(['name'], Text);
    const name = qualified(
      written && /^[^\s/]+$/.test(written) ? written : fallbackName.replace(/\s+/g, '-'),
      location.plugin,
    );
    if (!skills.has(name)) skills.set(name, { ...skillFrom(library, markdown, name, location), directory });
  };

  for (const location of locationsOf(library, 'skills', ['managed', 'user', 'project'])) {
    for (const folder of [
      ...(location.plugin ? [location.path] : []),
      ...entriesOf(location.path, problems),
    ]) {
      add(path.join(folder, 'SKILL.md'), location, path.basename(folder), folder);
    }
  }
  for (const location of locationsOf(library, 'commands', ['managed', 'user', 'project'])) {
    for (const file of markdownFilesIn(location.path, problems)) {
      const relative = path.relative(location.path, file) || path.basename(file);
      add(file, location, relative.slice(0, -'.md'.length).split(path.sep).join(':'));
    }
  }
  return [...skills.values()];
}

function skillFrom(library: Library, file: MarkdownFile, name: string, { plugin }: Location): Skill {
  const { sources } = library;
  const admit = (kind: string, items: string[], description: string) =>
    items.length > 0 && sources.admit(file.scope, grantId(kind, name, items), description);
  const allowedTools = file.get(['allowed-tools'], Words) ?? [];
  const commands = sources.restricts(['disableSkillShellExecution']) ? [] : commandsIn(file.body);
  const summary = file.get(['description'], Text) ?? /[^#\s].*/.exec(file.body)?.[0] ?? '';
  const model = file.get(['model'], Text);
  return {
    name,
    description: [summary, file.get(['when_to_use'], Text) ?? '']
      .join(' ')
      .replace(/\s+/g, ' ')
      .trim()
      .slice(0, MAX_DESCRIPTION)
      .toWellFormed(),
    argumentHint: file.get(['argument-hint'], Hint),
    scope: file.scope,
    path: file.path,
    body: file.body,
    argumentNames: file.get(['arguments'], Words) ?? [],
    variables: {
      ...plugin?.variables,
      CLAUDE_PROJECT_DIR: sources.places.root,
      CLAUDE_SKILL_DIR: path.dirname(file.path),
    },
    userInvocable: file.get(['user-invocable'], Switch) ?? true,
    modelInvocable: !file.get(['disable-model-invocation'], Switch),
    allowedTools: admit(
      'skill tools',
      allowedTools,
      t('Allow during /{0}: {1}', name, allowedTools.join(', ')),
    )
      ? allowedTools
      : [],
    disallowedTools: file.get(['disallowed-tools'], Words) ?? [],
    hooks: ownHooks(library, file, plugin),
    mayRunCommands: admit(
      'skill commands',
      commands,
      t('Run when /{0} is used: {1}', name, commands.join('; ')),
    ),
    paths: file.get(['paths'], listOf(',')) ?? [],
    model: model === 'inherit' ? undefined : model,
    effort: file.get(['effort'], Effort),
    fork:
      file.raw(['context']) === 'fork'
        ? { agent: file.get(['agent'], Text), background: file.get(['background'], Switch) ?? false }
        : undefined,
  };
}
