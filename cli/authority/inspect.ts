import * as Action from '../../sdk/protocol/Action.ts'
import * as Anchor from '../../sdk/protocol/Anchor.ts'
import * as Delegation from '../../sdk/protocol/Delegation.ts'
import * as Json from '../../sdk/protocol/Json.ts'
import { Refusal } from '../../sdk/protocol/Refusal.ts'
import * as Revocation from '../../sdk/protocol/Revocation.ts'
import { readObjects } from '../../sdk/system/json-file.ts'
import { crypto, headersFrom, say } from './inputs.ts'
import type { HeaderOptions } from './options.ts'

type Rows = [label: string, value: string][]

/** Shows each envelope in a file, once its id and signature are seen to hold. */
export async function inspect(file: string, options: HeaderOptions): Promise<void> {
  const headers = await headersFrom(options)
  for await (const { value, line } of readObjects(file)) {
    for (const envelope of envelopesIn(value)) {
      try {
        const rows = await describe(envelope, headers)
        say(...rows.map(([label, text]) => `${label.padEnd(15)} ${text}`), '')
      } catch (error) {
        if (!(error instanceof Refusal)) throw error
        say(`${error.refusal} (line ${line}): ${error.detail}`, '')
        process.exitCode = 1
      }
    }
  }
  say('Only ids and signatures were checked. "farebox verify" also checks scope, time and revocation.')
}

function envelopesIn(value: unknown): unknown[] {
  if (!Json.isObject(value) || 'kind' in value || !(isRecord(value) || value.delegation)) return [value]
  return [value.delegation, value.subdelegations, value.action].flat().filter(Boolean)
}

function isRecord({ type }: Record<string, unknown>): boolean {
  return type === 'grant' || type === 'call' || type === 'refusal'
}

async function describe(value: unknown, headers: Anchor.Headers | undefined): Promise<Rows> {
  const fields = Json.isObject(value) ? value : {}
  if (fields.kind === 'agent-action') {
    const action = Action.parse(value)
    Action.assertAuthentic(crypto, action)
    const { hash, length, mime } = action.content
    return [
      ['action', action.id],
      ['agent', action.signer.address],
      ['under', action.delegation_id],
      ['scope', action.scope_exercised],
      ['content', `${hash}, ${length} bytes of ${mime}`],
      ...(await timeRows(action, headers)),
    ]
  }
  if (fields.delegation_id) {
    const revocation = Revocation.verify(crypto, value)
    return [
      ['revocation', revocation.id],
      ['revokes', revocation.delegation_id],
      ['signer', revocation.signer.address],
      ['reason', revocation.reason || 'none given'],
      ...(await timeRows(revocation, headers)),
    ]
  }
  const kind = fields.kind === 'agent-subdelegation' ? fields.kind : 'agent-delegation'
  const { envelope, id, principal, agent, expiresAt } = Delegation.verify(crypto, value, kind, 'permissive')
  const rows: Rows = [[kind.replace('agent-', ''), id]]
  if (envelope.kind === 'agent-subdelegation') rows.push(['under', envelope.parent_id])
  rows.push(['principal', principal], ['agent', agent])
  for (const scope of envelope.scopes) rows.push(['scope', scope])
  rows.push(
    ['from', envelope.issued_at],
    ['until', `${envelope.expires_at}${expiresAt <= Date.now() ? ' (ended)' : ''}`],
  )
  if (envelope.bond)
    rows.push([
      'bond',
      `${envelope.bond.sats} sats, unverified (attestation ${envelope.bond.attestation_id})`,
    ])
  return rows
}

async function timeRows(
  envelope: Anchor.Anchorable & { signed_at: string },
  headers: Anchor.Headers | undefined,
): Promise<Rows> {
  const anchor = await Anchor.check(envelope, headers)
  const unverified =
    anchor.status === 'claimed' ? 'claimed, but not verified against a block header' : anchor.status
  return [
    ['claimed time', envelope.signed_at],
    ['anchor', anchor.status === 'confirmed' ? `block ${anchor.height}, of ${anchor.blockTime}` : unverified],
  ]
}
