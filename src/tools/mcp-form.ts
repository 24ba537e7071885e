// A server's request for input, put to the user as questions.
import type { ElicitRequestFormParams, ElicitResult } from '@modelcontextprotocol/client';
import { t } from '@vscode/l10n';
import type { Question } from '../protocol/interaction.ts';
import type { ToolContext } from './tool.ts';

type Field = ElicitRequestFormParams['requestedSchema']['properties'][string];
type Value = NonNullable<ElicitResult['content']>[string];

const MAX_OPTIONS = 4;
const MAX_ROUNDS = 3;

/** A field's fixed choices, by their labels. */
function choicesOf(field: Field): Map<string, string | boolean> {
  if (field.type === 'boolean')
    return new Map([
      [t('Yes'), true],
      [t('No'), false],
    ]);
  const source = field.type === 'array' ? field.items : field;
  if ('enum' in source) return new Map(source.enum.map((value) => [value, value]));
  const titled = 'oneOf' in source ? source.oneOf : 'anyOf' in source ? source.anyOf : [];
  return new Map(titled.map((choice) => [choice.title, choice.const]));
}

function toQuestion(name: string, field: Field, required: boolean, lead: string): Question {
  const labels = [...choicesOf(field).keys()].filter(Boolean);
  const fits = labels.length + Number(!required) <= MAX_OPTIONS;
  const offered = [...(fits ? labels : []), ...(required ? [] : [t('Skip')])];
  const fillers = [t('Decline'), t('Cancel')].slice(0, Math.max(0, 2 - offered.length));
  const hint = !fits
    ? t('Type one of: {0}.', labels.join(', '))
    : labels.length === 0
      ? t('Type your answer.')
      : '';
  return {
    header: field.title ?? name,
    question: [lead, field.description ?? field.title ?? name, hint].filter(Boolean).join('\n'),
    options: [...offered, ...fillers].map((label) => ({ label, description: '' })),
    multiSelect: field.type === 'array',
  };
}

/** Nothing if the answer does not suit the field. */
function toValue(field: Field, answer: string[]): Value | undefined {
  const choices = choicesOf(field);
  const [first = ''] = answer;
  if (field.type === 'array') {
    const labels = answer.flatMap((each) => (choices.has(each) ? [each] : each.split(/\s*,\s*/)));
    return labels.every((label) => choices.has(label))
      ? labels.map((label) => String(choices.get(label)))
      : undefined;
  }
  if (choices.size > 0 || field.type === 'boolean') return choices.get(first);
  if (field.type === 'string') return first;
  const number = first.trim() ? Number(first) : Number.NaN;
  const inRange = number >= (field.minimum ?? -Infinity) && number <= (field.maximum ?? Infinity);
  return inRange && (field.type === 'number' ? Number.isFinite(number) : Number.isInteger(number))
    ? number
    : undefined;
}

/** Asks again for answers that do not suit their fields. */
export async function askForm(
  server: string,
  { message, requestedSchema: schema }: ElicitRequestFormParams,
  askUser: ToolContext['askUser'],
): Promise<ElicitResult> {
  const content: Record<string, Value> = {};
  let open = Object.entries(schema.properties);
  let lead = t('{0} asks: {1}', server, message);
  if (open.length === 0) {
    const answers = await askUser([toQuestion(server, { type: 'boolean', description: '' }, true, lead)]);
    return answers?.[0]?.[0] === t('Yes') ? { action: 'accept', content } : { action: 'decline' };
  }

  for (let round = 0; round < MAX_ROUNDS; round++) {
    const isRequired = (name: string) => schema.required?.includes(name) ?? false;
    const answers = await askUser(
      open.map(([name, field], at) => toQuestion(name, field, isRequired(name), at === 0 ? lead : '')),
    );
    if (!answers) return { action: 'decline' };
    const unsuitable: typeof open = [];
    for (const [at, [name, field]] of open.entries()) {
      const answer = answers[at] ?? [];
      const command = choicesOf(field).has(answer[0] ?? '') ? undefined : (answer[0] ?? t('Skip'));
      if (command === t('Decline')) return { action: 'decline' };
      if (command === t('Cancel')) return { action: 'cancel' };
      const skipped = command === t('Skip');
      const value = skipped ? field.default : toValue(field, answer);
      if (value !== undefined) content[name] = value;
      else if (!skipped || isRequired(name)) unsuitable.push([name, field]);
    }
    if (unsuitable.length === 0) return { action: 'accept', content };
    open = unsuitable;
    lead = t('{0} cannot take that answer.', server);
  }
  return { action: 'cancel' };
}
