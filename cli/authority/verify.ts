import * as z from 'zod'
import * as Audit from '../../sdk/protocol/Audit.ts'
import { attempt } from '../../sdk/protocol/Crypto.ts'
import * as Envelope from '../../sdk/protocol/Envelope.ts'
import * as Json from '../../sdk/protocol/Json.ts'
import { Refusal } from '../../sdk/protocol/Refusal.ts'
import * as Revocation from '../../sdk/protocol/Revocation.ts'
import { envelopeOf, eventSchema } from '../../sdk/relays/event.ts'
import { findRevocations, uncheckedRefusal } from '../../sdk/relays/lookup.ts'
import { readAllObjects, readObjects } from '../../sdk/system/json-file.ts'
import { crypto, headersFrom, relaysFrom, say } from './inputs.ts'
import type { HeaderOptions, RelayOptions } from './options.ts'

export interface VerifyOptions extends RelayOptions, HeaderOptions {
  asOfSignedAt?: boolean
  revocations?: string
  invocation?: string
  permissive?: boolean
  json?: boolean
}

const invocationSchema = z.object({ server: z.string(), tool: z.string(), arguments: z.unknown().optional() })

export async function verify(file: string, options: VerifyOptions): Promise<void> {
  const listed = options.revocations === undefined ? undefined : await readRevocations(options.revocations)
  const relays = listed && !options.relay ? undefined : await relaysFrom(options)
  const [invocation] = options.invocation ? await readAllObjects(options.invocation) : []
  const report = await Audit.verify(readObjects(file), {
    crypto,
    asOfSignedAt: options.asOfSignedAt,
    mode: options.permissive ? 'permissive' : 'strict',
    headers: await headersFrom(options),
    invocation: options.invocation
      ? Envelope.parseShape(invocationSchema, invocation, 'invocation')
      : undefined,
    async revocations(chain) {
      const found = listed?.valid ?? []
      if (!relays) return { found }
      if (relays.urls.length === 0) {
        return {
          found,
          unchecked: new Refusal(
            'unchecked',
            'Revocation was not checked. Give --relay URL, or --revocations FILE with [] for none.',
          ),
        }
      }
      const { revocations, complete, readings } = await findRevocations(relays, [chain])
      return {
        found: [...found, ...revocations],
        unchecked: complete ? undefined : uncheckedRefusal(readings),
      }
    },
  })
  const notes = report.ok ? Audit.notes(report) : []
  if (listed?.skipped)
    notes.push(`${listed.skipped} of the listed revocations are not validly signed, and were skipped.`)
  const [first] = report.failures
  if (options.json)
    console.log(JSON.stringify({ ...report, code: first?.code, message: first?.message, notes }, null, 2))
  else say(...(report.ok ? accepted(report) : refused(report)), ...notes.map((note) => `Note: ${note}`))
  process.exitCode = report.ok ? 0 : 1
}

/** Envelopes, or the Nostr events that carry them. A file of something else must not pass for "none". */
async function readRevocations(path: string): Promise<{ valid: Revocation.Revocation[]; skipped: number }> {
  const values = (await readAllObjects(path)).map((value) => {
    const event = eventSchema.safeParse(value).data
    return event ? envelopeOf(event) : value
  })
  const isShaped = (value: unknown): boolean =>
    Json.isObject(value) && 'delegation_id' in value && !('scope_exercised' in value)
  if (values.length > 0 && !values.some(isShaped)) throw new Error(`${path} is not a list of revocations.`)
  const valid = values.flatMap(
    (value) =>
      spellingsOf(value)
        .map((each) => attempt(() => Revocation.verify(crypto, each)))
        .find(Boolean) ?? [],
  )
  return { valid, skipped: values.length - valid.length }
}

/** Some JSON tools rewrite times. A revocation that was skipped for that would leave its delegation looking good. */
function spellingsOf(value: unknown): unknown[] {
  const time = Json.isObject(value) ? Date.parse(String(value.signed_at)) : Number.NaN
  if (Number.isNaN(time)) return [value]
  const times = [new Date(time).toISOString(), Envelope.toTime(time)]
  return [value, ...times.map((signed_at) => ({ ...(value as object), signed_at }))]
}

function count(number: number, noun: string): string {
  return `${number.toLocaleString('en-US')} ${noun}${number === 1 ? '' : 's'}`
}

function accepted({
  id,
  asOf,
  actions,
  delegations,
  contentChecked,
  vouchersChecked,
  anchored,
}: Audit.Report): string[] {
  if (actions === 0) return [`OK: delegation ${id} is signed, current and not revoked.`]
  if (actions > 1) {
    return [
      `OK: ${count(actions, 'action')} under ${count(delegations, 'delegation')} are signed, in scope, in time and not revoked.`,
      `Also checked: ${count(contentChecked, 'invocation')}, ${count(vouchersChecked, 'voucher')}, ${count(anchored, 'anchor')}.`,
    ]
  }
  const claim = asOf?.basis === 'signed_at' ? asOf : undefined
  return [
    `OK: action ${id} is signed, in scope and not revoked, as of ${claim ? `its claimed time, ${claim.signedAt}` : 'now'}.`,
    ...(claim?.anchored ? [`Anchored in Bitcoin block ${claim.blockHeight}, of ${claim.blockTime}.`] : []),
  ]
}

function refused({ failures, failed, actions }: Audit.Report): string[] {
  return [
    ...failures.map(({ line, code, message }) => `${code} (line ${line}): ${message}`),
    `Refused, with ${count(failed, 'fault')}${actions > 1 ? `; ${count(actions, 'action')} showed none` : ''}.`,
  ]
}
