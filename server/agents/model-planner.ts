import type { ModelMessage, ToolResultPart } from 'ai'
import * as z from 'zod'
import { plainText } from '../../sdk/client/plain-text.ts'
import { refusalOf } from './limits.ts'
import {
  describeCall,
  describeFound,
  describeRoom,
  searchName,
  systemPrompt,
  toolSet,
} from './model-prompt.ts'
import { askModel, type Line, type Turn } from './model-turn.ts'
import { accessTo, marketplaceModel } from './models.ts'
import type { Run } from './run.ts'
import type { StepOf } from './step-log.ts'
import { Stop } from './stop.ts'

type ModelStep = StepOf<'model', Turn | null>

const foundPerSearch = 5
/** Providers refuse more than 128 tools. */
const mostListed = 100
const searchInput = z.object({ query: z.string() })

/** Lets a model call tools until it answers. It only asks: `run` decides what is done. */
export async function followModel(run: Run, owner: string, input: string): Promise<string> {
  const { workshop, hold, spec } = run
  const { modelId } = hold.run
  const access = await accessTo(workshop, owner, modelId ?? '')
  if (!access) throw new Stop('failed', 'The agent has no model. Edit it and choose one.')
  const line = {
    access,
    // The marketplace's own model is the only one that may be on its private network.
    fetch: modelId === marketplaceModel ? fetch : workshop.fetchModel,
    signal: AbortSignal.any([hold.cancelling.signal, workshop.stopping]),
  }
  await run.equip(spec.tools)
  const messages: ModelMessage[] = [{ role: 'user', content: input.trim() ? input : 'Begin.' }]

  for (let number = 1; ; number++) {
    const { text, calls, message } = await think(run, `${number}`, line, messages)
    if (calls.length === 0 || !message) return text
    // Every call is let finish before one of them can stop the run, so that no paid result is dropped.
    const outcomes = await Promise.allSettled(
      calls.map((call, index) => act(run, `${number}/${index}`, call)),
    )
    const errors = outcomes.flatMap((outcome) => (outcome.status === 'rejected' ? [outcome.reason] : []))
    if (errors.length > 0) throw errors.find((error) => error?.why !== 'paused') ?? errors[0]
    const content = calls.map(({ id, name }, index): ToolResultPart => {
      const { value } = outcomes[index] as PromiseFulfilledResult<string>
      const room = index === calls.length - 1 ? `\n${describeRoom(run.moneyLeft, run.stepsLeft)}` : ''
      return {
        type: 'tool-result',
        toolCallId: id,
        toolName: name,
        output: { type: 'text', value: value + room },
      }
    })
    messages.push(message, { role: 'tool', content })
  }
}

async function think(run: Run, key: string, line: Line, messages: ModelMessage[]): Promise<Turn> {
  const { log, spec } = run
  const known = log.get<ModelStep>(key)?.data
  if (known) return known
  const bounds = { ...(await run.bounds()), left: spec.runCap }
  const tools = [...run.tools.values()].filter((tool) => !refusalOf(tool, bounds)).slice(0, mostListed)
  const detail = { kind: 'model' as const, at: Date.now(), text: '', tokens: undefined }
  const prompt = { system: systemPrompt(spec), messages, tools: toolSet(tools, spec.mayFind) }
  // Only the page needs to know that the turn has begun, so the model doesn't wait for that to be stored.
  const begun = log.save<ModelStep>({ key, state: 'running', cost: 0n, detail, data: null })
  const [stored, answered] = await Promise.allSettled([begun, askModel(line, prompt)])
  if (stored.status === 'rejected') throw stored.reason
  if (answered.status === 'rejected') {
    // If the turn was aborted, this says why.
    await run.bounds()
    throw answered.reason
  }
  const turn = answered.value
  const { text, calls, tokens } = turn
  await log.save<ModelStep>({
    key,
    state: 'done',
    cost: 0n,
    detail: {
      ...detail,
      text: calls.length > 0 ? text.slice(0, 4000) : '',
      tokens,
      took: Date.now() - detail.at,
    },
    data: turn,
  })
  return turn
}

async function act(run: Run, key: string, { name, input }: Turn['calls'][number]): Promise<string> {
  const search = name === searchName && run.spec.mayFind ? searchInput.safeParse(input) : undefined
  if (search?.data) {
    const query = plainText(search.data.query, 200)
    return describeFound(await run.search(key, query, async (tools) => tools.slice(0, foundPerSearch)))
  }
  return describeCall(await run.call(key, name, input, search && 'A search needs {"query": "a few words"}.'))
}
