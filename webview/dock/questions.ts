import { t } from '@vscode/l10n';
import { html, type ReactiveControllerHost, type TemplateResult } from 'lit';
import { live } from 'lit/directives/live.js';
import type { Answers, Question } from '../../src/protocol/interaction.ts';
import { textField } from '../controls/text-field.ts';

interface Choice {
  labels: string[];
  /** The user's own words. Where only one answer is allowed, they replace a chosen label. */
  words: string;
}

/** The agent's questions and what has been chosen so far. */
export class QuestionForm {
  readonly #element: ReactiveControllerHost;
  readonly #choices: Choice[] = [];

  constructor(element: ReactiveControllerHost) {
    this.#element = element;
  }

  /** Undefined until every question has an answer. */
  answers(questions: Question[]): Answers | undefined {
    const answers = questions.map((_, index) => {
      const { labels, words } = this.#choice(index);
      return words.trim() ? [...labels, words.trim()] : labels;
    });
    return answers.every((answer) => answer.length > 0) ? answers : undefined;
  }

  render(questions: Question[], submit: () => unknown): TemplateResult[] {
    return questions.map(({ question, options, multiSelect }, index) => {
      const { labels, words } = this.#choice(index);
      const set = (choice: Choice) => {
        this.#choices[index] = choice;
        this.#element.requestUpdate();
      };
      const pick = (label: string) => {
        if (!multiSelect) return set({ labels: [label], words: '' });
        const others = labels.filter((other) => other !== label);
        return set({ labels: labels.includes(label) ? others : [...others, label], words });
      };
      return html`<fieldset>
        <legend>${question}</legend>
        ${options.map(
          ({ label, description }) =>
            html`<label>
              <input
                type=${multiSelect ? 'checkbox' : 'radio'}
                name=${index}
                .checked=${live(labels.includes(label))}
                @change=${() => pick(label)}
              />
              <span>${label}</span><span class="muted">${description}</span>
            </label>`,
        )}
        ${textField({
          label: t('Something else'),
          value: words,
          onInput: (value) => set({ labels: multiSelect ? labels : [], words: value }),
          onEnter: submit,
        })}
      </fieldset>`;
    });
  }

  #choice(index: number): Choice {
    return this.#choices[index] ?? { labels: [], words: '' };
  }
}
