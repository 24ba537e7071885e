// Short forms of the calls that scripted replies make most.
import { call, say } from './stand-in/index.ts';

export const read = (file_path) => call('Read', { file_path });
export const write = (file_path, content) => call('Write', { file_path, content });
export const edit = (file_path, old_string, new_string) =>
  call('Edit', { file_path, old_string, new_string });
export const bash = (command, more = {}) => call('Bash', { command, ...more });

/** Lines "1" to "n". */
export const numberedLines = (count) =>
  Array.from({ length: count }, (_, index) => `${index + 1}\n`).join('');

export const agent = (prompt, more = {}) => call('Agent', { description: prompt, prompt, ...more });

/** A responder for agents that run side by side: each script is for the conversation whose first prompt is its key. */
export const byTask = (scripts) => (request) => {
  const [first] = request.messages;
  const task = Object.keys(scripts).find((key) => first.content.some((block) => block.text === key));
  return scripts[task]?.[request.messages.filter(({ role }) => role === 'assistant').length] ?? say('Done.');
};
