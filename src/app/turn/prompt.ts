// Turns what the composer sent into what the model reads.
import { readdir } from 'node:fs/promises';
import type { ContentBlockParam } from '@anthropic-ai/sdk/resources/messages';
import { t } from '@vscode/l10n';
import { COMPACT_AT } from '../../agent/compaction.ts';
import { textBlock } from '../../agent/context.ts';
import { estimateTokens } from '../../model/estimate.ts';
import { messageOf, UserError } from '../../platform/errors.ts';
import type { Attachment, Draft } from '../../protocol/chat.ts';
import type { NewEntry } from '../../session/records.ts';
import { clipMiddle } from '../../text/clip.ts';
import { readTool } from '../../tools/read.ts';
import type { ToolContext } from '../../tools/tool.ts';
import type { Session } from '../session/session.ts';

const MAX_FOLDER_ENTRIES = 200;
const MAX_ATTACHED_TEXT = 60_000;

export type Prompt = Omit<Extract<NewEntry, { type: 'prompt' }>, 'mark'>;

/** A draft, and what it stands for if it is a command. */
export interface Message extends Draft {
  expanded?: string;
}

export async function buildPrompt(
  session: Session,
  message: Message,
  context: ToolContext,
  window: number,
): Promise<Prompt> {
  const seen: Record<string, string> = {};
  const content: ContentBlockParam[] = [];
  for (const attachment of message.attachments) {
    try {
      content.push(...(await attach(session, attachment, context, seen)));
    } catch (error) {
      throw new UserError(t('{0} could not be attached: {1}', attachment.label, messageOf(error)));
    }
  }
  content.push(textBlock(message.expanded ?? message.text));
  const tokens = estimateTokens(content);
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
  const { policy, host } = session.workspace;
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
