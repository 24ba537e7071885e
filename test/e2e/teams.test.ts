// A team and a worktree in a real editor.
import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { call, pauseAt, say } from '../support/stand-in/index.ts';
import { agent, bash, byTask, write } from '../support/steps.ts';
import { useEditor } from '../webview/timeline/drive.ts';

const ui = useEditor();
const said = (text) => ui.panel.locator('mulligan-chat').getByText(text).first().waitFor();

test('a team shows its tasks, its messages and a lane for each teammate, which opens and is reverted alone', async () => {
  await ui.begin({});
  const gate = pauseAt();
  const claim = (id, status) => call('TaskUpdate', { id, status });
  ui.api.respondWith(
    byTask({
      'Build the parser': [
        [
          call('TaskCreate', { subject: 'Write the lexer' }),
          call('TaskCreate', { subject: 'Write the grammar' }),
          agent('Do the lexer', { name: 'ann' }),
          agent('Do the grammar', { name: 'bob' }),
        ],
        say('Both have started.'),
      ],
      'Do the lexer': [
        [write('lexer.ts', 'lex\n'), claim(1, 'completed')],
        call('SendMessage', { to: 'bob', message: 'The tokens are in lexer.ts.' }),
        say('The lexer is written.'),
      ],
      'Do the grammar': [
        [claim(2, 'in_progress'), write('grammar.ts', 'parse\n')],
        [say('Nearly.'), gate],
      ],
    }),
  );
  await ui.show('Chat');
  await ui.send('/team parser Build the parser');
  await said('The lexer is written.');
  const tasks = ui.panel.getByRole('region', { name: 'Tasks' });
  await tasks.getByRole('button').click();
  await tasks.getByText('Write the grammar (bob)').waitFor();
  await ui.panel.getByRole('region', { name: 'Running subagents' }).getByText('bob').waitFor();
  await ui.screenshot('team-chat', 'panel');
  await ui.show('Timeline');
  await ui.screenshot('team-timeline', 'panel');
  gate.release();
  await ui.show('Chat');
  await said('bob → coordinator');

  await ui.select('bob: Do the grammar');
  await ui.press('Open its steps');
  await ui.show('Chat');
  await said('ann → bob: The tokens are in lexer.ts.');
  await ui.screenshot('team-transcript', 'panel');
  await ui.panel.getByRole('navigation', { name: 'Subagent' }).getByRole('button').first().click();
  await ui.select('ann: Do the lexer');
  await ui.press('Revert this subagent');
  await ui.apply();
  expect(Object.keys(ui.tree())).toEqual(['grammar.ts']);
});

test("a worktree's changes come back through the preview", async () => {
  const original = 'one\ntwo\nthree\nfour\nfive\n';
  await ui.begin({ 'both.txt': original, 'clash.txt': original });
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']])
    execFileSync('git', [...identity, ...args], { cwd: ui.folder, stdio: 'pipe' });
  await ui.turn(
    '/worktree Edit them',
    bash("for f in both.txt clash.txt; do sed 's/one/agent/' $f > tmp && mv tmp $f; done"),
    [say('Now `./both.txt:1` is done.'), write('new.txt', 'new\n')],
  );
  await ui.screenshot('worktree-session', 'panel');
  await ui.panel.getByRole('link', { name: './both.txt:1' }).click();
  await ui.page.locator('.editor-instance .view-line').getByText('agent').waitFor();
  expect(ui.read('both.txt')).toBe(original);
  ui.write('both.txt', original.replace('five', 'mine'));
  ui.write('clash.txt', original.replace('one', 'mine'));

  await ui.send('/worktree merge');
  expect(await ui.listed('Will be changed')).toEqual(['both.txt']);
  await ui.preview
    .getByRole('group', { name: 'clash.txt' })
    .getByRole('button', { name: 'Take the worktree’s version' })
    .click();
  await expect.poll(ui.multiDiffFiles).toEqual(['both.txt', 'clash.txt', 'new.txt']);
  await ui.screenshot('worktree-preview');
  await ui.apply();
  expect(['both.txt', 'clash.txt', 'new.txt'].map(ui.read)).toEqual([
    'agent\ntwo\nthree\nfour\nmine\n',
    'agent\ntwo\nthree\nfour\nfive\n',
    'new\n',
  ]);
});
