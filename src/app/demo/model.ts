// The demo's model: a script that reads nothing but the request.
import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import type { ContentBlockParam } from '@anthropic-ai/sdk/resources/messages';
import { t } from '@vscode/l10n';
import { textBlock } from '../../agent/context.ts';
import type { Model, ModelInfo, ModelReply, ModelRequest } from '../../model/model.ts';
import { NO_USAGE } from '../../protocol/usage.ts';
import { failingTestScene, LESSON } from './failing-test-scene.ts';
import { featureScene } from './feature-scene.ts';
import { type Line, nextLine } from './scene.ts';
import { summarize } from './summary.ts';
import { asideIn, hasLesson, presentTurn } from './transcript.ts';

const ID = 'demo';

function lineFor({ messages, small }: ModelRequest): Line {
  const aside = asideIn(messages);
  if (aside) return { say: aside.includes('replaced by a summary') ? summarize(messages, aside) : LESSON };
  if (small) return { say: 'Scorecard demo' };

  const { prompt, results } = presentTurn(messages);
  const learned = hasLesson(messages);
  const aboutTests = /\b(tests?|fix)\b/i.test(prompt);
  return nextLine(
    aboutTests || (learned && !/\bdemo\b/i.test(prompt)) ? failingTestScene(learned) : featureScene(),
    results,
  );
}

export function createDemoModel(millisecondsPerWord = 30): Model {
  const info: ModelInfo = {
    id: ID,
    name: t('Scripted demo'),
    contextWindow: 200_000,
    maxOutput: 8000,
    efforts: [],
  };
  const reply = (
    text: string,
    calls: ContentBlockParam[],
    stopReason: ModelReply['stopReason'],
  ): ModelReply => ({
    model: ID,
    content: [...(text ? [textBlock(text)] : []), ...calls],
    cutCalls: [],
    stopReason,
    usage: NO_USAGE,
    rateLimits: [],
  });

  return {
    describe: async () => info,
    list: async () => [info],
    async respond(request, signal, onEvent) {
      const { say, call } = lineFor(request);
      let said = '';
      for (const word of onEvent ? (say.match(/\S+\s*/g) ?? []) : []) {
        await setTimeout(millisecondsPerWord);
        if (signal.aborted) break;
        said += word;
        onEvent?.({ type: 'text', text: word });
      }
      if (signal.aborted) return reply(said, [], 'stopped');
      if (!call) return reply(say, [], 'end_turn');
      onEvent?.({ type: 'toolCall', name: call.name });
      return reply(
        say,
        [{ type: 'tool_use', id: `toolu_${randomUUID().replaceAll('-', '')}`, ...call }],
        'tool_use',
      );
    },
  };
}
