// Turns what the composer sent into what the model reads.
import { randomUUID } from 'node:crypto';
import { readdir } from 'node:fs/promises';
import type { ContentBlockParam } from '@anthropic-ai/sdk/resources/messages';
import { t } from '@vscode/l10n';
import { COMPACT_AT } from '../../agent/compaction.ts';
import { textBlock } from '../../agent/context.ts';
import { estimateTokens } from '../../model/estimate.ts';
import { messageOf, UserError } from '../../platform/errors.ts';
import type { Attachment, Draft } from '../../protocol/chat.ts';
import type { NewEntry, RecordOf } from '../../session/records.ts';
import { clipMiddle } from '../../text/clip.ts';
import { readMcpResource } from '../../tools/mcp-content.ts';
import { readTool } from '../../tools/read.ts';
import type { ToolContext } from '../../tools/tool.ts';
import type { Session } from '../session/session.ts';
import { Step } from '../session/step.ts';
import type { TurnScope } from './scope.ts';

const MAX_FOLDER_ENTRIES = 200;
const MAX_ATTACHED_TEXT = 60_000;

type Prompt = Omit<Extract<NewEntry, { type: 'prompt' }>, 'mark'>;

export interface Message extends Draft {
  /** For a command: what the model reads in place of the text. What it writes meanwhile is part of `step`. */
  expand?(scope: TurnScope, step: Step): string | Promise<string | ContentBlockParam[]>;
}

/** Logs the prompt and takes its checkpoint. `onAccepted` is called just before, when nothing can refuse it any more. */
export async function addPrompt(
  scope: TurnScope,
  message: Message,
  onAccepted: () => void,
): Promise<RecordOf<'prompt'>> {
  const { session, signal } = scope;
  const { conversation, checkpointer, hooks } = session;
  const step = new Step(session, `prompt-${randomUUID()}`);
  try {
    const { blocked } = session.delegation
      ? { blocked: undefined }
      : await hooks.run('UserPromptSubmit', { prompt: message.text }, signal, { step });
    if (blocked !== undefined) throw new UserError(t('A hook refused this message: {0}', blocked));
    const prompt = await buildPrompt(scope, message, step);
    // A hook that was stopped has not passed the message, and a command that was stopped is not whole.
    if (!session.delegation && (message.expand || hooks.has('UserPromptSubmit'))) signal.throwIfAborted();
    onAccepted();
    const entry = conversation.append({ ...prompt, mark: checkpointer.mark() });
    // Going back to a prompt also takes back what its hooks wrote.
    if (step.start) checkpointer.record(entry.mark.number, Promise.resolve(step.start));
    else if (session.delegation) checkpointer.standStill(entry.mark.number);
    else checkpointer.scanFor(entry.mark.number);
    return entry;
  } finally {
    await step.logIfChanged(
      message.expand ? 'Skill' : 'Hook',
      message.expand ? message.text : 'UserPromptSubmit',
    );
    hooks.log();
  }
}

async function buildPrompt(scope: TurnScope, message: Message, step: Step): Promise<Prompt> {
  const { session } = scope;
  const seen: Record<string, string> = {};
  const content: ContentBlockParam[] = [];
  for (const attachment of [...message.attachments, ...typedResources(session, message)]) {
    try {
      content.push(...(await attach(session, attachment, scope.toolContext(), seen)));
    } catch (error) {
      throw new UserError(t('{0} could not be attached: {1}', attachment.label, messageOf(error)));
    }
  }
  const words = (await message.expand?.(scope, step)) ?? message.text;
  content.push(...(typeof words === 'string' ? [textBlock(words)] : words));
  const [tokens, window] = [estimateTokens(content), await scope.models.contextWindow()];
  if (tokens > window * COMPACT_AT) {
    throw new UserError(
      t(
        'This message is about {0} tokens, too long for a context window of {1}. Shorten it, or save the text as a file and name that.',
        tokens.toLocaleString(),
        window.toLocaleString(),
      ),
    );
  }
  return { type: 'prompt', text: message.text, attachments: message.attachments, content, state: { seen } };
}

/** `@server:uri` that was typed out rather than picked. */
function typedResources({ workspace, delegation }: Session, { text, attachments }: Draft): Attachment[] {
  const mentions =
    delegation || workspace.mcp.all.length === 0
      ? []
      : [...text.matchAll(/(?<=^|\s)@(([\w.-]+):(\S*[^\s.,;:!?)]))/g)];
  return mentions.flatMap(([, label = '', server = '', uri = '']) =>
    workspace.mcp.all.some(({ config }) => config.name === server) &&
    attachments.every((each) => each.label !== label)
      ? [{ kind: 'resource', label, server, uri } as const]
      : [],
  );
}

function framed(title: string, text: string): ContentBlockParam {
  return textBlock(
    `<attachment title=${JSON.stringify(title)}>\n${clipMiddle(text, MAX_ATTACHED_TEXT)}\n</attachment>`,
  );
}

async function attach(
  session: Session,
  attachment: Attachment,
  context: ToolContext,
  seen: Record<string, string>,
): Promise<ContentBlockParam[]> {
  const { policy, host, mcp } = session.workspace;
  // Attaching a file is the user's consent, which only a deny rule outranks.
  const checkRules = async (path: string) => {
    const decision = await policy.decide(
      { tool: 'Read', input: { file_path: path }, access: { kind: 'read', path } },
      'default',
    );
    if (decision.behavior === 'deny') throw new UserError(decision.reason);
  };
  switch (attachment.kind) {
    case 'image':
      return [];
    case 'text':
      return [framed(attachment.label, attachment.text)];
    case 'resource': {
      const blocks = await readMcpResource(mcp, attachment.server, attachment.uri, context.signal);
      return blocks.map((block) => (block.type === 'text' ? framed(attachment.label, block.text) : block));
    }
    case 'problems':
    case 'terminal':
      return [framed(attachment.label, (await host.editor?.mentionText(attachment.kind)) ?? '')];
    case 'editor': {
      // This chip comes by itself, so it must not carry a secret along unnoticed.
      const { path, selection } = attachment;
      if (!selection || !policy.mayRead(path))
        return [framed('Open in the editor; it may not be relevant', path)];
      return [
        framed(`Selected in ${path}, lines ${selection.startLine} to ${selection.endLine}`, selection.text),
      ];
    }
    case 'folder': {
      await checkRules(attachment.path);
      const entries = await readdir(attachment.path, { withFileTypes: true });
      const names = entries
        .slice(0, MAX_FOLDER_ENTRIES)
        .map((entry) => entry.name + (entry.isDirectory() ? '/' : ''));
      if (entries.length > names.length) names.push(`and ${entries.length - names.length} more`);
      return [framed(`The folder ${attachment.path}`, names.join('\n'))];
    }
    case 'file': {
      await checkRules(attachment.path);
      const { content, state } = await (
        await readTool.prepare({ file_path: attachment.path }, context)
      ).run();
      Object.assign(seen, state?.seen);
      const title = `${attachment.path}, as Read shows it`;
      return typeof content === 'string'
        ? [framed(title, content)]
        : [framed(title, 'It follows.'), ...content];
    }
  }
}
