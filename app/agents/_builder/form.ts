import * as Amount from '../../../sdk/protocol/Amount.ts'
import { type Draft, format, type Spec, spec, type ToolChoice } from '../../../server/agents/spec.ts'
import { blank } from '../../../server/agents/templates.ts'

export interface StepForm {
  /** Tells steps apart while they are renamed and moved. */
  id: number
  name: string
  isFound: boolean
  tool: ToolChoice | undefined
  find: string
  arguments: Record<string, string>
  /** Until a person has written an argument, they follow the tool. */
  isWritten: boolean
}

/** An agent as it is being typed. */
export interface Form
  extends Pick<Spec, 'name' | 'planner' | 'instructions' | 'tools' | 'answer' | 'sampleInput' | 'mayFind'> {
  steps: StepForm[]
  budget: string
  runCap: string
  stepCap: string
  askAbove: string
  modelId?: string
}

/** What is wrong, by the path of its field: `steps.0.name`. */
export type Problems = Record<string, string | undefined>

export interface Editing {
  form: Form
  problems: Problems
  change(fields: Partial<Form> | ((form: Form) => Partial<Form>)): void
}

export function newStep(others: StepForm[]): StepForm {
  const id = Math.max(0, ...others.map((step) => step.id)) + 1
  return { id, name: `step${id}`, isFound: false, tool: undefined, find: '', arguments: {}, isWritten: false }
}

export function blankForm(planner: Form['planner']): Form {
  const empty = { instructions: '', tools: [], answer: '', sampleInput: '' }
  return { ...blank, ...empty, planner, steps: [newStep([])], stepCap: String(blank.stepCap) }
}

export function toForm(agent: Spec): Form {
  return {
    ...agent,
    steps: agent.steps.map(({ name, tool, find = '', arguments: args }, index) => ({
      id: index + 1,
      name,
      isFound: !tool,
      tool,
      find,
      arguments: args,
      isWritten: true,
    })),
    budget: Amount.toDecimal(agent.budget),
    runCap: Amount.toDecimal(agent.runCap),
    stepCap: String(agent.stepCap),
    askAbove: agent.askAbove === undefined ? '' : Amount.toDecimal(agent.askAbove),
  }
}

function writeChoice({ serviceId, name, price }: ToolChoice): NonNullable<Draft['tools']>[number] {
  return { serviceId: String(serviceId), name, price: Amount.toDecimal(price) }
}

/** Only the chosen planner's half of the form is kept. */
export function readForm(form: Form): { draft: Draft; problems: Problems } {
  const { name, planner, instructions, answer, sampleInput, mayFind, budget, runCap } = form
  const steps = form.steps.map((step) => ({
    name: step.name,
    ...(step.isFound ? { find: step.find } : { tool: step.tool && writeChoice(step.tool) }),
    arguments: step.arguments,
  }))
  const draft: Draft = {
    format,
    name,
    planner,
    ...(planner === 'model' ? { instructions, tools: form.tools.map(writeChoice) } : { steps, answer }),
    sampleInput,
    mayFind,
    budget,
    runCap,
    stepCap: Number(form.stepCap),
    askAbove: form.askAbove.trim() || undefined,
  }
  const issues = spec.safeParse(draft).error?.issues ?? []
  return { draft, problems: Object.fromEntries(issues.map(({ path, message }) => [path.join('.'), message])) }
}
