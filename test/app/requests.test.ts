// Whatever happened before it, the next request is one that the API accepts. `project` fails a test otherwise.
import fs from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { image } from '../model/conversation.ts';
import { blocksOf, linesOf, logOf, nextRequest, noticesOf, restart, textsOf } from '../session/support.ts';
import { eventually, openWindow, project } from '../support/app.ts';
import {
  cachedShare,
  call,
  cutCall,
  noThinking,
  pauseAt,
  pausedSearch,
  redactedThinking,
  say,
  stop,
  think,
} from '../support/stand-in/index.ts';
import { bash, edit, numberedLines, read, write } from '../support/steps.ts';

async function stopAt(p, w, prompt, parts, at) {
  const gate = pauseAt(at);
  p.api.reply([...parts, gate]);
  await w.type(prompt);
  await gate.reached;
  // A round trip on the same loop, in which what was sent arrives.
  await fetch(`${p.api.url}/v1/models`, {
    headers: { authorization: `Bearer ${p.api.apiKey}`, 'anthropic-version': '1' },
  }).then((response) => response.text());
  await Promise.all([w.stop(), w.stop()]);
  gate.release();
}

describe('stopping', () => {
  test('at every event, twice over, keeps all earlier messages and runs nothing', async () => {
    const p = await project();
    let w = await openWindow(p);
    await w.turn('first', say('First answer.'));
    const parts = [
      think('Hm.'),
      say('\n\n'),
      redactedThinking(),
      say('Writing it now.'),
      write('a.txt', 'a'),
    ];
    const events = Array.from({ length: 24 }, (_, index) => index);
    for (const at of events) await stopAt(p, w, `prompt ${at}`, parts, at);
    await stopAt(p, w, 'last prompt', parts, 'message_delta');
    const shown = textsOf(w);

    w = await restart(p, w);
    expect(shown.slice(0, 2)).toEqual(['first', 'First answer.']);
    expect(shown.slice(-textsOf(w).length)).toEqual(textsOf(w));
    const { text } = await nextRequest(p, w);
    for (const at of events) expect(text).toContain(`prompt ${at}\n`);
    expect(p.exists('a.txt')).toBe(false);
  });

  test('before a signature arrives sends no unsigned thinking', async () => {
    const p = await project();
    const w = await openWindow(p);
    await stopAt(p, w, 'go', [think('Half a thought')], 'signature_delta');
    expect(blocksOf(await nextRequest(p, await restart(p, w)), 'thinking')).toEqual([]);
  });
});

describe('a reply with three calls', () => {
  const three = [bash('echo ran >> 1.txt'), bash('touch 2.txt; sleep 600'), bash('touch 3.txt')];
  const expectAnsweredFirst = ({ messages }) =>
    expect(messages[2].content.slice(0, 3).map((block) => [block.tool_use_id, block.is_error])).toEqual(
      blocksOf({ messages }, 'tool_use').map(({ id }, index) => [id, index > 0 || undefined]),
    );

  test('that is stopped after the first has a result for each, and nothing reruns', async () => {
    const p = await project();
    const w = await openWindow(p);
    p.api.reply(three);
    await w.type('go');
    await eventually(() => expect(p.exists('2.txt')).toBe(true));
    await w.stop();
    expectAnsweredFirst(await nextRequest(p, w));
    expect([p.read('1.txt'), p.exists('3.txt')]).toEqual(['ran\n', false]);
  });

  test('that is denied after the first has a result for each', async () => {
    const p = await project();
    const w = await openWindow(p, { preferences: { permissionMode: 'default' } });
    p.api.reply(three);
    await w.type('go');
    for (const kind of ['yes', 'no', 'no']) await w.answerWith({ kind });
    await w.app.idle();
    expectAnsweredFirst(await nextRequest(p, w));
    expect([p.read('1.txt'), p.exists('2.txt')]).toEqual(['ran\n', false]);
  });
});

test('a command that prints nothing, and half a character, are sent well formed', async () => {
  const p = await project();
  const w = await openWindow(p);
  await w.turn('half \ud83d', bash('true'), say('Also \ud83d'));
  const request = await nextRequest(p, w);
  expect(blocksOf(request, 'tool_result')[0].content[0].text).toMatch(/\S/);
  expect(request.text).toMatch(/half \ufffd[^]*Also \ufffd/);
});

test('every stop reason is handled', async () => {
  const p = await project({ 'a.txt': 'kept\n' });
  const w = await openWindow(p);
  const turn = async (...replies) => {
    const sent = p.api.requests.length;
    await w.turn('go', ...replies);
    expect(p.api.pending()).toBe(0);
    return p.api.requests.slice(sent);
  };

  expect(await turn([say('Up to here'), stop('stop_sequence')])).toHaveLength(1);
  expect(await turn(noThinking())).toHaveLength(1);
  expect(noticesOf(w).at(-1).text).toContain('without a word');

  for (const reason of ['max_tokens', 'pause_turn', 'server_timeout']) {
    const [, again] = await turn([say(`Cut by ${reason}`), stop(reason)], say('The rest.'));
    expect(again.text).toContain(`Cut by ${reason}`);
    expect(again.lastText).toContain('cut off');
  }

  const cut = [
    cutCall('Write', { file_path: 'a.txt', content: 'lost' }),
    cutCall('Bash', { command: 'rm a.txt' }),
  ];
  for (const each of [...cut, [bash('rm a.txt'), stop('server_timeout')]]) {
    expect((await turn(each, say('Sorry.')))[1].lastText).toContain('did not run');
  }

  const [, resumed] = await turn(pausedSearch('news'), say('Found it.'));
  expect(resumed.messages.at(-1).content.at(-1).type).toBe('server_tool_use');

  const [, redone] = await turn(
    [say('Garbled'), bash('rm a.txt'), stop('schema_enforcement_failed')],
    say('Ok.'),
  );
  expect(redone.text).not.toContain('Garbled');

  await turn([say('Withheld'), bash('rm a.txt'), stop('refusal', 'It is unsafe.')]);
  expect(noticesOf(w).at(-1)).toMatchObject({
    level: 'error',
    text: expect.stringContaining('It is unsafe'),
  });
  expect(textsOf(w)).not.toContain('Withheld');

  await turn(...Array.from({ length: 4 }, () => [say('More'), stop('max_tokens')]));
  expect(noticesOf(w).at(-1).text).toContain('could not finish a reply (max_tokens)');

  const [, , after] = await turn(
    [say('Full'), stop('model_context_window_exceeded')],
    say('SUMMARY'),
    say('On.'),
  );
  expect(after.text).toMatch(/SUMMARY[^]*cut off/);
  expect(p.read('a.txt')).toBe('kept\n');
});

describe('thinking', () => {
  test('that is signed, redacted or empty returns unchanged and in order after a restart', async () => {
    const p = await project({ 'a.txt': 'a\n' });
    const w = await openWindow(p);
    await w.turn(
      'go',
      [think('One'), read('a.txt'), redactedThinking(), think(''), read('a.txt')],
      say('Ok.'),
    );
    const [, live] = p.api.requests.at(-1).messages;
    const [, reloaded] = (await nextRequest(p, await restart(p, w))).messages;
    expect(reloaded).toEqual(live);
    expect(live.content.map((block) => block.thinking ?? block.type)).toEqual([
      'One',
      'tool_use',
      'redacted_thinking',
      '',
      'tool_use',
    ]);
  });

  test('keeps its prefix through a new date, mode, rules file, tool set, model and restore', async () => {
    const p = await project({ 'CLAUDE.md': 'Use tabs.\n' });
    let w = await openWindow(p);
    await w.turn('go', write('a.txt', 'a'));
    const [first] = p.api.requests;
    expect(JSON.stringify(first.system)).toContain('Use tabs.');

    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 2 * 86_400_000, shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    p.write({ 'CLAUDE.md': 'Use spaces.\n', '.claude/settings.json': '{"permissions":{"deny":["Glob"]}}' });
    w.settings['systemPrompt.append'] = 'Be brief.';
    w = await restart(p, w);
    await w.configure({ mode: 'plan', model: 'claude-opus-5-6', effort: 'high' });
    await w.restore({ kind: 'files', to: { number: 1 }, paths: [p.path('a.txt')] });
    const next = await nextRequest(p, w);
    expect([next.system, next.tools, next.model]).toEqual([first.system, first.tools, 'claude-opus-5-6']);
    expect(blocksOf(next, 'thinking')).toHaveLength(2);
    for (const news of [/Today is/, /plan mode/i, /Use spaces/, /restored[^]*a\.txt/])
      expect(next.lastText).toMatch(news);

    // A compaction lets go of all thinking, which is the moment to renew the prefix.
    await w.type('/compact');
    const renewed = await nextRequest(p, w);
    expect(JSON.stringify(renewed.system)).toMatch(/Use spaces[^]*Be brief/);
    expect(renewed.tools.map(({ name }) => name)).not.toContain('Glob');
    expect(renewed.text).toMatch(/plan mode/i);

    await w.goTo(2, 'conversation');
    const rewound = await nextRequest(p, w);
    expect([rewound.system, rewound.tools]).toEqual([first.system, first.tools]);
    expect(blocksOf(rewound, 'thinking')).toHaveLength(1);
  });

  test('is let go when older images make room for newer ones', async () => {
    const p = await project();
    const w = await openWindow(p);
    const shot = { kind: 'image', label: 'shot', mediaType: 'image/png', data: image(2500, 10).source.data };
    for (let turn = 0; turn < 5; turn++) {
      await w.type('look', Array(6).fill(shot));
      await w.app.idle();
    }
    expect(p.api.requests.map((request) => blocksOf(request, 'thinking').length)).toEqual([0, 1, 2, 0, 1]);
  });
});

describe('a damaged log', () => {
  const lose = (part, replacement) => (lines) => {
    const index = lines.findIndex((line) => line.includes(part));
    return lines.with(index, replacement(lines[index]));
  };
  const torn = (line) => `${line.slice(0, 30)}\n`;
  const ALL = ['first task', 'Reading.', 'First answer.', 'second task', 'Second answer.'];
  const without = (text) => ALL.filter((each) => each !== text);

  test('of each kind loads its good records, is reported and kept, and shows what the model gets', async () => {
    const p = await project({ 'a.txt': 'the text of a\n' });
    let w = await openWindow(p);
    await w.turn('first task', [say('Reading.'), read('a.txt')], say('First answer.'));
    await w.turn('second task', say('Second answer.'));
    await w.app.close();
    const sound = linesOf(logOf(p, w));
    const upToLastReply = sound.findIndex((line) => line.includes('Second answer.'));

    const kinds = {
      'a torn last line': [
        () => [...sound.slice(0, upToLastReply), '{"type":"re'],
        without('Second answer.'),
      ],
      'a lost header': [lose('"session"', torn), ALL],
      'a lost system prompt': [lose('"type":"setup"', torn), ALL],
      'a lost first prompt': [lose('first task', torn), without('first task')],
      'a lost later prompt': [lose('second task', torn), without('second task')],
      'a lost call': [lose('Reading.', torn), without('Reading.')],
      'a lost result': [lose('"type":"result"', torn), ALL],
      'zeros for a line': [
        lose('First answer.', (line) => '\0'.repeat(line.length)),
        without('First answer.'),
      ],
      'a line of another kind': [lose('second task', (line) => `[1]\nnull\n{"type":"x"}\n${line}`), ALL],
    };
    for (const [kind, [damage, texts]] of Object.entries(kinds)) {
      const damaged = damage(sound).join('');
      w = await restart(p, w, (log) => fs.writeFileSync(log, damaged));
      expect(textsOf(w), kind).toEqual(texts);
      expect(w.panel.status.notices[0]?.text, kind).toContain('Damaged lines');
      const hasCard = w.panel.items.some((item) => item.output?.includes('the text of a'));

      await w.turn('third task', say('Third answer.'));
      expect(w.panel.status.notices[0]?.text, kind).toContain('Damaged lines');
      w = await restart(p, w);
      expect(textsOf(w), kind).toEqual([...texts, 'third task', 'Third answer.']);
      // Thinking that was signed over a lost line is refused once, and never sent again.
      expect(p.api.rejections.splice(0).join('\n'), kind).toMatch(/^(.*bound to a different.*)?$/);
      const { text } = await nextRequest(p, w);
      expect(
        ALL.filter((each) => text.includes(each)),
        kind,
      ).toEqual(texts);
      expect(text.includes('the text of a'), kind).toBe(hasCard);
      expect(fs.readFileSync(logOf(p, w), 'utf8').startsWith(damaged), kind).toBe(true);
    }
  });

  test('that holds empty blocks and unsigned thinking recovers', async () => {
    const p = await project();
    let w = await openWindow(p);
    await w.turn('one', say('EMPTY'));
    await w.turn('two', say('BLANK'));
    const stored = {
      EMPTY: [{ type: 'text', text: '' }],
      BLANK: [
        { type: 'thinking', thinking: 'Unsigned', signature: '' },
        { type: 'text', text: '\n\n' },
      ],
    };
    const spoil = (line) => {
      const record = JSON.parse(line);
      const content = record.type === 'reply' ? stored[record.content.at(-1).text] : record.content;
      return `${JSON.stringify({ ...record, content })}\n`;
    };
    w = await restart(p, w, (log) => fs.writeFileSync(log, linesOf(log).map(spoil).join('')));
    expect((await nextRequest(p, w)).messages.map(({ role }) => role)).toEqual(['user']);
  });
});

test('a 50-step turn reads nine tenths of its input from the cache, and so does a rewind to a recent prompt', async () => {
  const p = await project({ 'a.txt': numberedLines(400) });
  const w = await openWindow(p);
  const steps = (from, count) =>
    Array.from({ length: count }, (_, index) => from + index).map((line) =>
      line % 5 === 0
        ? call('Read', { file_path: 'a.txt', offset: line })
        : edit('a.txt', `\n${line}\n`, `\nline ${line}\n`),
    );
  await w.turn('a long task', ...steps(10, 50));
  expect(p.api.requests).toHaveLength(51);
  expect(cachedShare(p.api.requests)).toBeGreaterThan(0.9);
  const { input, cacheRead, cacheWrite } = w.panel.items.findLast(({ kind }) => kind === 'turnEnd').usage;
  expect(cacheRead / (input + cacheRead + cacheWrite)).toBeCloseTo(cachedShare(p.api.requests));

  await w.turn('second task', ...steps(100, 25));
  await w.turn('third task', ...steps(200, 25));
  p.api.advanceClock(20 * 60_000);
  for (const label of ['third task', 'second task']) {
    await w.goTo(w.panel.nodes.find((node) => node.label === label).number);
    expect(cachedShare([await nextRequest(p, w, 'another way')]), label).toBeGreaterThan(0.9);
  }
});
