import { randomBytes } from 'node:crypto'
import { open, realpath, rename, rm, stat } from 'node:fs/promises'
import { Anchorer, type State } from '../../sdk/client/anchorer.ts'
import type * as Anchor from '../../sdk/protocol/Anchor.ts'
import * as Envelope from '../../sdk/protocol/Envelope.ts'
import * as Json from '../../sdk/protocol/Json.ts'
import { Refusal } from '../../sdk/protocol/Refusal.ts'
import { readObjects } from '../../sdk/system/json-file.ts'
import { headersFrom, say } from './inputs.ts'
import type { HeaderOptions } from './options.ts'

export interface AnchorOptions extends HeaderOptions {
  calendar?: string[]
}

/** One submission covers this many records, or fewer if they are large. */
const batch = { records: 4096, characters: 32 * 1024 * 1024 }

const words: Record<State, string> = {
  submitted: 'submitted; run this again in a few hours',
  pending: 'still waiting for a block',
  'in a block': 'in a block that no trusted header has confirmed; give --headers or --esplora',
  confirmed: 'confirmed',
  unreadable: 'with a proof that cannot be read, left as it is',
}

/** Rewrites the file, whole or not at all, with an `ots` proof in each action and revocation. */
export async function anchor(file: string, options: AnchorOptions): Promise<void> {
  const calendars = options.calendar ?? process.env.FAREBOX_CALENDARS?.split(/[\s,]+/).filter(Boolean) ?? []
  if (calendars.length === 0)
    throw new Error('Name an OpenTimestamps calendar with --calendar or FAREBOX_CALENDARS.')
  const path = await realpath(file).catch(() => undefined)
  const before = path === undefined ? undefined : await stat(path)
  if (!path || !before?.isFile())
    throw new Error(`${file} is not a file. "farebox audit --out FILE" exports the log.`)
  const anchorer = new Anchorer({ fetch, calendars, headers: await headersFrom(options) })
  const counts = new Map<State, number>()
  const draft = `${path}.${randomBytes(6).toString('hex')}.draft`
  const output = await open(draft, 'wx', before.mode)
  let failure: Refusal | undefined
  try {
    for await (const { values, isWhole } of batches(path)) {
      try {
        for (const state of await anchorer.anchor(values.flatMap(anchorables)))
          counts.set(state, (counts.get(state) ?? 0) + 1)
      } catch (error) {
        if (!(error instanceof Refusal)) throw error
        failure = error
      }
      await output.writeFile(toText(values, isWhole))
    }
    await output.sync()
    if ((await stat(path)).size !== before.size)
      throw new Error(`${file} was written to meanwhile, and is left as it is.`)
    if (counts.size > 0) await rename(draft, path)
  } finally {
    await output.close()
    await rm(draft, { force: true })
  }

  for (const [state, count] of counts) say(`${count} ${words[state]}`)
  for (const url of [...anchorer.unlisted].slice(0, 10))
    say(`Some wait for ${url}. If you trust it, add it with --calendar.`)
  if (failure) throw failure
  if (counts.size === 0) throw new Error(`${file} holds no action or revocation to anchor.`)
  if (anchorer.unreachable.size === 0) return
  const refusal = new Refusal(
    'E_CALENDAR_UNREACHABLE',
    `${[...anchorer.unreachable].join(', ')} gave no usable answer.`,
  )
  if (anchorer.unreachable.size >= calendars.length) throw refusal
  say(refusal.message)
}

async function* batches(path: string): AsyncGenerator<{ values: unknown[]; isWhole: boolean }> {
  let [values, size, isWhole] = [[] as unknown[], 0, true]
  for await (const { value } of readObjects(path)) {
    size += JSON.stringify(value).length
    if (values.push(value) < batch.records && size < batch.characters) continue
    yield { values, isWhole: false }
    ;[values, size, isWhole] = [[], 0, false]
  }
  yield { values, isWhole }
}

function anchorables(value: unknown): Anchor.Anchorable[] {
  const envelope = Json.isObject(value) && Json.isObject(value.action) ? value.action : value
  if (!Json.isObject(envelope) || !Envelope.hash.safeParse(envelope.id).success) return []
  return envelope.kind === 'agent-action' || envelope.kind === 'agent-revocation'
    ? [envelope as unknown as Anchor.Anchorable]
    : []
}

/** A log stays JSON Lines; a lone envelope and a pair stay one JSON value. */
function toText(values: unknown[], isWhole: boolean): string {
  const areEnvelopes = isWhole && values.every((value) => Json.isObject(value) && 'kind' in value)
  if (areEnvelopes) return Envelope.toFile(values.length === 1 ? values[0] : values)
  return values.map((value) => `${JSON.stringify(value)}\n`).join('')
}
