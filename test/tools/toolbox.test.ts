import { expect, test, vi } from 'vitest';
import { createToolbox, toolDefinition } from '../../src/tools/index.ts';
import { workbench } from './workbench.ts';

const definitions = () => createToolbox().tools.map(toolDefinition);

test('definitions are the same for every session, and have the fields that hooks and rules expect', () => {
  expect(JSON.stringify(definitions())).toBe(JSON.stringify(definitions()));
  const schemas = Object.fromEntries(definitions().map(({ name, input_schema }) => [name, input_schema]));
  expect(schemas.Edit).toMatchObject({ type: 'object', required: ['file_path', 'old_string', 'new_string'] });
  expect(Object.keys(schemas.Read.properties)).toEqual(['file_path', 'offset', 'limit', 'pages']);
  expect(JSON.stringify(schemas)).not.toMatch(/\$schema|\$ref|9007199254740991/);
});

test('the task list becomes state', async () => {
  const todos = [{ content: 'Run tests', status: 'in_progress', activeForm: 'Running tests' }];
  expect((await workbench().call('TodoWrite', { todos })).state).toEqual({ todos });
});

test('answers are paired with their questions, and silence is explained', async () => {
  const options = ['SQLite', 'Postgres'].map((label) => ({ label, description: '' }));
  const questions = [{ question: 'Which database?', header: 'Database', options }];
  const askUser = vi.fn().mockResolvedValueOnce([['SQLite']]);
  const { call } = workbench({}, { askUser });
  expect((await call('AskUserQuestion', { questions })).content).toBe('Which database?\nAnswer: SQLite');
  expect((await call('AskUserQuestion', { questions })).content).toContain('No answer was given');
});

test('plan mode is entered, and the verdict on a plan reaches the model', async () => {
  const enterPlanMode = vi.fn();
  const proposePlan = vi.fn().mockResolvedValueOnce({ approved: false, feedback: 'Keep the API.' });
  const { call } = workbench(
    {},
    { enterPlanMode, proposePlan: proposePlan.mockResolvedValue({ approved: true }) },
  );
  await call('EnterPlanMode', {});
  expect(enterPlanMode).toHaveBeenCalledOnce();
  expect((await call('ExitPlanMode', { plan: 'One' })).content).toMatch(/not approved.*Keep the API\./);
  expect((await call('ExitPlanMode', { plan: 'Two' })).content).toContain('approved the plan');
});
