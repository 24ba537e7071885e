// A long session in a real editor: the meter, /compact and the fallback model.
import { expect, onTestFinished, test } from 'vitest';
import { down } from '../session/support.ts';
import { openEditor } from '../support/editor/index.ts';
import { say, startStandIn } from '../support/stand-in/index.ts';

test('the meter fills, /compact empties it, and the fallback model takes over in plain sight', async () => {
  const api = await startStandIn({ contextWindow: 50_000 });
  onTestFinished(() => api.close());
  await using editor = await openEditor({
    files: { 'notes.md': '' },
    settings: { 'mulligan.fallbackModel': 'claude-opus-5-6' },
    env: { ANTHROPIC_BASE_URL: api.url, ANTHROPIC_API_KEY: api.apiKey },
  });
  const { panel } = editor;
  const log = panel.getByRole('log');
  const meter = panel.getByRole('button', { name: /% of context/ });
  const percent = async () => Number(/(\d+)%/.exec(await meter.innerText())[1]);
  const turn = async (prompt, shown, ...replies) => {
    api.reply(...replies);
    await editor.send(prompt);
    await log.getByText(shown).waitFor();
    await panel.getByRole('button', { name: 'Stop', exact: true }).waitFor({ state: 'detached' });
  };

  await turn(
    'Explain it all',
    'That was all.',
    say(`${'Words and more words. '.repeat(4500)}\n\nThat was all.`),
  );
  await expect.poll(percent).toBeGreaterThan(55);
  await turn('/compact the words', 'The earlier conversation was summarized', say('It was all explained.'));
  expect(api.requests.at(-1).lastText).toContain('focus on: the words');
  await expect.poll(percent).toBeLessThan(30);

  await turn('And now?', 'Here instead.', down(), say('Here instead.'));
  await log.getByText('claude-opus-5-6 takes over for this turn').waitFor();
  await meter.click();
  await panel.getByRole('dialog', { name: 'Usage' }).getByText('Read from cache').waitFor();
  await editor.screenshot('long-session', 'panel');
  expect(api.rejections).toEqual([]);
});
