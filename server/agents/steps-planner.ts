import { toolName } from '../../sdk/bridge/tool-name.ts'
import type * as Wire from '../../sdk/protocol/Wire.ts'
import { textOf } from './output.ts'
import type { Run } from './run.ts'
import { shortlist } from './shortlist.ts'
import type { Spec } from './spec.ts'
import { buildArguments, filler, type Sources } from './step-arguments.ts'
import { Stop } from './stop.ts'

type Step = Spec['steps'][number]

const mostSellers = 3

/** Runs a fixed pipeline, and gives its answer. It has no model and decides nothing but which seller to try. */
export async function followSteps(run: Run, input: string): Promise<string> {
  const { steps, answer } = run.spec
  await run.equip(steps.flatMap(({ tool }) => tool ?? []))
  const sources: Sources = new Map([['input', { text: input }]])
  let text = ''
  for (const step of steps) {
    const result = await perform(run, step, sources)
    text = textOf(result)
    sources.set(step.name, { text, json: result.structuredContent })
  }
  return answer.trim() ? filler(sources)(answer) : text
}

async function perform(run: Run, step: Step, sources: Sources): Promise<Wire.ToolResult> {
  const names = step.tool ? [toolName(step.tool)] : await find(run, step, sources)
  let problem =
    'No tool fits its description and its arguments, at a price and in a scope that this run allows.'
  for (const [index, name] of names.entries()) {
    const { args } = buildArguments(step.arguments, sources, run.tools.get(name)?.inputSchema ?? {})
    const { state, data, detail } = await run.call(`${step.name}/${index}`, name, args)
    if (state === 'done' && data.result) return data.result
    problem = detail.problem ?? problem
  }
  throw new Stop('failed', `The step "${step.name}" got no result. ${problem}`)
}

async function find(run: Run, step: Step, sources: Sources): Promise<string[]> {
  const description = step.find ?? ''
  const found = await run.search(`${step.name}/find`, description, async (tools) => {
    const fitting = tools.filter((tool) => !buildArguments(step.arguments, sources, tool.inputSchema).misfit)
    const listed = await shortlist(run.workshop.db, description, fitting)
    return listed
      .filter((tool) => listed.find(({ serviceId }) => serviceId === tool.serviceId) === tool)
      .slice(0, mostSellers)
  })
  return found.map(toolName)
}
