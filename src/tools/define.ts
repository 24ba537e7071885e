// What holds for every tool: a result is bounded, never empty and well-formed, and a failure says what to do.
import type { Tool as ApiTool } from '@anthropic-ai/sdk/resources/messages';
import { z } from 'zod';
import { hasCode, messageOf, UserError } from '../platform/errors.ts';
import { clipMiddle } from '../text/clip.ts';
import { ToolError, type Tool, type ToolOutput } from './tool.ts';

/** Tools keep below this by their own means, which cut at better places. */
const MAX_RESULT_CHARS = 100_000;
const NO_OUTPUT = '(no output)';

function sendable(content: ToolOutput['content']): ToolOutput['content'] {
  if (typeof content === 'string') return sendableText(content, MAX_RESULT_CHARS);
  const blocks = content.filter((block) => block.type !== 'text' || block.text.trim() !== '');
  const total = blocks.reduce((sum, block) => sum + (block.type === 'text' ? block.text.length : 0), 0);
  const share = Math.min(1, MAX_RESULT_CHARS / total);
  if (blocks.length === 0) return NO_OUTPUT;
  return blocks.map((block) =>
    block.type === 'text'
      ? { ...block, text: sendableText(block.text, Math.max(2, Math.ceil(block.text.length * share))) }
      : block,
  );
}

function sendableText(text: string, limit: number): string {
  return text.trim() === '' ? NO_OUTPUT : clipMiddle(text, limit).toWellFormed();
}

function explained(error: unknown): unknown {
  const message = messageOf(error);
  if (error instanceof UserError) return new ToolError('badParameters', `${message} Nothing was changed.`);
  if (hasCode(error, 'EBUSY', 'EAGAIN', 'EMFILE', 'ENFILE')) return new ToolError('transient', message);
  if (hasCode(error, 'EACCES', 'EPERM', 'EROFS')) {
    return new ToolError(
      'badParameters',
      `The operating system refused (${message}). Tell the user if you need this path.`,
    );
  }
  if (hasCode(error, 'ELOOP', 'ENAMETOOLONG', 'ENOTDIR', 'EEXIST')) {
    return new ToolError('badParameters', `That path cannot be used (${message}). Check each folder in it.`);
  }
  return error;
}

function rethrowExplained(error: unknown): never {
  throw explained(error);
}

export function defineTool<Input>(tool: Tool<Input>): Tool<Input> {
  return {
    ...tool,
    async prepare(input, context) {
      const call = await tool.prepare(input, context).catch(rethrowExplained);
      return {
        ...call,
        async run() {
          const output = await call.run().catch(rethrowExplained);
          return { ...output, content: sendable(output.content) };
        },
      };
    },
  };
}

/** For a tool that touches only the conversation. */
export function conversationOnly(run: () => ToolOutput | Promise<ToolOutput>): ReturnType<Tool['prepare']> {
  return Promise.resolve({ access: { kind: 'none' }, writes: 'nothing', run: async () => run() });
}

/** The tool as the Messages API takes it. The same tool always gives the same bytes. */
export function toolDefinition(tool: Tool): ApiTool {
  const { $schema: _dialect, ...schema } = z.toJSONSchema(tool.input, {
    io: 'input',
    override({ jsonSchema }) {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return { name: tool.name, description: tool.description, input_schema: { ...schema, type: 'object' } };
}
