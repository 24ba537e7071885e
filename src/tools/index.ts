import type { WebSearchTool20250305 } from '@anthropic-ai/sdk/resources/messages';
import { askUserQuestionTool } from './ask-user-question.ts';
import { createBashTool } from './bash.ts';
import { editTool } from './edit.ts';
import { enterPlanModeTool } from './enter-plan-mode.ts';
import { exitPlanModeTool } from './exit-plan-mode.ts';
import { globTool } from './glob.ts';
import { grepTool } from './grep.ts';
import { notebookEditTool } from './notebook-edit.ts';
import { readTool } from './read.ts';
import { Tasks } from './shell/tasks.ts';
import { createTaskOutputTool } from './task-output.ts';
import { createTaskStopTool } from './task-stop.ts';
import { todoWriteTool } from './todo-write.ts';
import type { Tool } from './tool.ts';
import { createWebFetchTool } from './web-fetch.ts';
import { writeTool } from './write.ts';

export { toolDefinition } from './define.ts';

/** The API runs this one itself. This version needs no code execution, and the most models and hosts take it. */
export const WEB_SEARCH: WebSearchTool20250305 = {
  type: 'web_search_20250305',
  name: 'web_search',
  allowed_callers: ['direct'],
  max_uses: 8,
};

export interface Toolbox {
  tools: Tool[];
  /** Ends every background command, and whatever other commands have left running. */
  stopBackground(): Promise<void>;
  stopCommand(id: string): Promise<void>;
}

/** The built-in tools of one session. */
export function createToolbox(): Toolbox {
  const tasks = new Tasks();
  return {
    tools: [
      readTool,
      editTool,
      writeTool,
      notebookEditTool,
      globTool,
      grepTool,
      createBashTool(tasks),
      createTaskOutputTool(tasks),
      createTaskStopTool(tasks),
      createWebFetchTool(),
      todoWriteTool,
      askUserQuestionTool,
      enterPlanModeTool,
      exitPlanModeTool,
    ],
    stopBackground: () => tasks.stopAll(),
    stopCommand: (id) => tasks.stop(id),
  };
}
