// The share of input that is read from the stand-in's cache, and the time to put a request together.
import { createAnthropicModel } from '../../src/model/anthropic.ts';
import { traitsFromId } from '../../src/model/catalog.ts';
import { DEFAULT_MODEL } from '../../src/model/model.ts';
import { buildRequest, wellFormedJson } from '../../src/model/request.ts';
import { cachedShare, call, say, startStandIn } from '../support/stand-in/index.ts';

const STEPS = 50;
const RESULT = 'const line = 1;\n'.repeat(125);
const api = await startStandIn();
const model = createAnthropicModel({ apiKey: api.apiKey, baseUrl: api.url });
const messages = [];
const request = {
  model: DEFAULT_MODEL,
  system: ['You are a careful coding agent. '.repeat(200)],
  tools: [{ name: 'Read', input_schema: { type: 'object' } }],
  messages,
};

/** Each step takes half a minute on the cache's clock and reads 500 tokens. */
async function turn(prompt: string, steps: number) {
  const first = api.requests.length;
  api.reply(...Array.from({ length: steps }, () => [say('Next.'), call('Read')]), say('Done.'));
  messages.push({ role: 'user', content: prompt });
  for (;;) {
    const { content } = await model.respond(request, new AbortController().signal);
    messages.push({ role: 'assistant', content });
    const last = content.at(-1);
    if (last.type !== 'tool_use') return `${(100 * cachedShare(api.requests.slice(first))).toFixed(1)}%`;
    messages.push({
      role: 'user',
      content: [{ type: 'tool_result', tool_use_id: last.id, content: RESULT }],
    });
    api.advanceClock(30_000);
  }
}

const shares = { [`${STEPS}-step turn, from cold`]: await turn('Refactor', STEPS) };
const kept = messages.length;
await turn('A wrong turn', STEPS);
messages.length = kept;
shares[`rewind to a prompt ${STEPS} steps back`] = await turn('Another way', 0);
shares['summary request'] = await turn('Summarize the conversation.', 0);
await api.close();
console.table(shares);

const times = [100, 1000].map((steps) => {
  const step = messages.slice(1, 3);
  const long = { ...request, messages: [messages[0], ...Array.from({ length: steps }, () => step).flat()] };
  const runs = Array.from({ length: 21 }, () => {
    const start = performance.now();
    wellFormedJson(JSON.stringify(buildRequest(long, traitsFromId(DEFAULT_MODEL), new Set())));
    return performance.now() - start;
  });
  return {
    'steps in context': steps,
    'median ms to build and encode': +runs.sort((a, b) => a - b)[10].toFixed(2),
  };
});
console.table(times);
