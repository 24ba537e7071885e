// The demo's model: a script that reads nothing but the request.
import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import type { ContentBlockParam } from '@anthropic-ai/sdk/resources/messages';
import { t } from '@vscode/l10n';
import { textBlock } from '../../agent/context.ts';
import type { Model, ModelInfo, ModelReply, ModelRequest } from '../../model/model.ts';
import { NO_USAGE } from '../../protocol/usage.ts';
import { failingTestScene, TESTS_LESSON } from './failing-test-scene.ts';
import { FEATURE_LESSON, featureScene } from './feature-scene.ts';
import { type Line, nextLine } from './scene.ts';
import { summarize } from './summary.ts';
import { asideIn, guidanceIn, resultsOfTurn } from './transcript.ts';

const ID = 'demo';

const ABOUT_TESTS = /\b(tests?|fix)\b/i;
const ABOUT_FEATURE = /\b(demo|rounds)\b/i;

function lineFor({ messages, small }: ModelRequest): Line {
  // A message such as "go on" names no task, so it means the one before.
  const guidance = guidanceIn(messages);
  const topic = guidance.findLast(({ text }) => ABOUT_TESTS.test(text) || ABOUT_FEATURE.test(text));
  const isAboutTests = ABOUT_TESTS.test(topic?.text ?? '');

  const aside = asideIn(messages);
  if (aside?.includes('replaced by a summary')) return { say: summarize(messages, aside) };
  if (aside) return { say: isAboutTests ? TESTS_LESSON : FEATURE_LESSON };
  if (small) return { say: 'Scorecard demo' };

  const hasLesson = guidance.some(
    ({ text, isLesson }) => isLesson && ABOUT_TESTS.test(text) === isAboutTests,
  );
  const scene = isAboutTests ? failingTestScene(hasLesson) : featureScene(guidance.length === 1, hasLesson);
  return nextLine(scene, resultsOfTurn(messages));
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
      return reply(
        say,
        [{ type: 'tool_use', id: `toolu_${randomUUID().replaceAll('-', '')}`, ...call }],
        'tool_use',
      );
    },
  };
}
