import * as z from 'zod'
import * as Amount from '../../sdk/protocol/Amount.ts'
import * as Wire from '../../sdk/protocol/Wire.ts'
import { referencesIn } from './references.ts'

export const format = 1
export const mostSteps = 100
export const mostTools = 30
export const longestInput = 200_000
export const longestFile = 500_000

const dollars = z.codec(
  z.union([z.string(), z.number()], 'Write dollars, such as 5 or 0.002.'),
  z.bigint().max(10n ** 15n, 'That is too much.'),
  {
    decode(given, { issues }) {
      try {
        return Amount.parse(String(given))
      } catch (error) {
        const message = String(given).trim() ? (error as Error).message : 'Enter an amount.'
        issues.push({ code: 'custom', message, input: given })
        return z.NEVER
      }
    },
    encode: Amount.toDecimal,
  },
)

const toolChoice = z.strictObject(
  {
    serviceId: Wire.uint256,
    name: z.string().min(1).max(1000),
    /** What it cost when it was chosen. The agent asks before it pays more. */
    price: dollars,
  },
  { error: ({ code }) => (code === 'invalid_type' ? 'Choose a tool.' : undefined) },
)

/** Any other JSON value stands for its text. */
const template = z.codec(z.json(), z.string().max(20_000), {
  decode: (value) => (typeof value === 'string' ? value : JSON.stringify(value)),
  encode: (text) => text,
})

const argumentName = z
  .string()
  .min(1)
  .max(200)
  .refine((name) => !['constructor', 'prototype'].includes(name), 'No argument can have this name.')

const step = z.strictObject({
  name: z
    .string()
    .trim()
    .regex(/^[A-Za-z_]\w{0,39}$/, 'Use up to 40 letters, digits and _, starting with a letter.'),
  tool: toolChoice.optional(),
  /** In place of `tool`: words for one to be found when the step runs. */
  find: z.string().trim().min(1, 'Say what the tool should do.').max(200).optional(),
  arguments: z.record(argumentName, template).default({}),
})

const fields = z.strictObject({
  format: z.literal(format),
  name: z.string().trim().min(1, 'Give it a name.').max(60),
  planner: z.enum(['steps', 'model']),
  instructions: z.string().max(20_000).default(''),
  tools: z.array(toolChoice).max(mostTools).default([]),
  steps: z.array(step).max(mostSteps).default([]),
  /** Blank gives the last step's output. */
  answer: z.string().max(20_000).default(''),
  sampleInput: z.string().max(20_000).default(''),
  mayFind: z.boolean().default(false),
  /** What its owner is asked to grant. The chain has what they did grant. */
  budget: dollars.refine((units) => units > 0n, 'Enter more than zero.'),
  runCap: dollars,
  stepCap: z
    .int('Enter a whole number.')
    .min(1, 'Enter at least 1.')
    .max(mostSteps, `The most is ${mostSteps}.`),
  askAbove: dollars.optional(),
})

export const spec = fields.superRefine((agent, context) => {
  const refuse = (message: string, ...path: (string | number)[]): void =>
    context.addIssue({ code: 'custom', message, path })
  if (agent.planner === 'model') {
    if (!agent.instructions.trim()) refuse('Tell the model what to do.', 'instructions')
    return
  }
  const known = new Set(['input'])
  function checkReferences(text: string, ...path: (string | number)[]): void {
    const unknown = referencesIn(text).find(({ source }) => !known.has(source))
    if (unknown) refuse(`${unknown.text} is neither the input nor an earlier step.`, ...path)
  }
  for (const [index, { name, tool, find, arguments: args }] of agent.steps.entries()) {
    if (!tool === (find === undefined)) refuse('Choose a tool, or describe one.', 'steps', index, 'tool')
    if (find && !agent.mayFind) refuse('Turn on "May find tools by itself".', 'steps', index, 'find')
    for (const [key, text] of Object.entries(args)) checkReferences(text, 'steps', index, 'arguments', key)
    if (known.has(name)) refuse('This name is taken.', 'steps', index, 'name')
    known.add(name)
  }
  checkReferences(agent.answer, 'answer')
  const needed = agent.steps.length + agent.steps.filter(({ find }) => find).length
  if (needed === 0) refuse('Add a step.', 'steps')
  if (needed > agent.stepCap) refuse(`Its calls and searches take ${needed}.`, 'stepCap')
})

export type Spec = z.output<typeof spec>
/** A spec as it is typed in, stored and exported. */
export type Draft = z.input<typeof spec>
export type ToolChoice = z.output<typeof toolChoice>

export function toFile(agent: Spec): string {
  return `${JSON.stringify(spec.encode(agent), null, 2)}\n`
}

/** Reads an exported or stored agent. */
export function fromFile(text: string): Spec {
  if (text.length > longestFile) throw new InvalidSpecError(`it is longer than ${longestFile} characters.`)
  let json: { format?: unknown } | null
  try {
    json = JSON.parse(text.trim())
  } catch (error) {
    throw new InvalidSpecError(`it is not JSON (${(error as Error).message}).`)
  }
  if (Number(json?.format) > format) {
    throw new InvalidSpecError(`it has format ${json?.format}, and this Farebox reads format ${format}.`)
  }
  const { data, error } = spec.safeParse(json)
  if (error) throw new InvalidSpecError(`\n${z.prettifyError(error).slice(0, 1000)}`)
  return data
}

export class InvalidSpecError extends Error {
  override readonly name = 'InvalidSpecError'

  constructor(cause: string) {
    super(`That is not an agent's file: ${cause}`)
  }
}
