import * as z from 'zod'
import type { Crypto } from './Crypto.ts'
import * as Envelope from './Envelope.ts'
import { Refusal } from './Refusal.ts'

const contentSchema = z.looseObject({
  hash: z.string().regex(/^sha256:[0-9a-f]{64}$/, 'expected sha256: and 64 lowercase hex digits'),
  length: z.int().nonnegative(),
  mime: z.string().regex(/^[ -~]{1,255}$/, 'expected a media type'),
})

const schema = z.looseObject({
  v: z.literal(1),
  kind: z.literal('agent-action'),
  id: Envelope.hash,
  content: contentSchema,
  signer: Envelope.party,
  signed_at: Envelope.time,
  delegation_id: Envelope.hash,
  scope_exercised: z.string(),
  sig: Envelope.signature,
})

/** An agent's signature on one use of its delegation. `ots` and `content.ref` are not signed. */
export type Action = z.output<typeof schema>

/** What an action is about. */
export type Content = z.output<typeof contentSchema>

export type Fields = Pick<Action, 'content' | 'signed_at' | 'delegation_id' | 'scope_exercised'> & {
  signer: { address: string }
}

export function message({ signer, content, signed_at, delegation_id, scope_exercised }: Fields): string {
  return `oc-agent:action:v1
address: ${signer.address}
content_hash: ${content.hash}
content_length: ${content.length}
content_mime: ${content.mime}
signed_at: ${signed_at}
delegation_id: ${delegation_id}
scope_exercised: ${scope_exercised}`
}

/** The envelope of these signed fields, and of nothing else that came with them. */
export function from(fields: Fields, id: string, signature: string): Action {
  const { hash, length, mime } = fields.content
  const { address } = fields.signer
  return {
    v: 1,
    kind: 'agent-action',
    id,
    content: { hash, length, mime, ref: null },
    signer: { address, alg: 'bip322' },
    signed_at: fields.signed_at,
    delegation_id: fields.delegation_id,
    scope_exercised: fields.scope_exercised,
    ots: null,
    sig: { alg: 'bip322', pubkey: address, value: signature },
  }
}

export function draft(crypto: Crypto, fields: Fields): Envelope.Draft<Action> {
  const text = message(fields)
  const id = Envelope.idOf(crypto, text)
  return { id, address: fields.signer.address, message: text, seal: (value) => from(fields, id, value) }
}

/** Checks version and shape only. */
export function parse(value: unknown): Action {
  const action = Envelope.parse(schema, value, 'action')
  if (action.sig.pubkey !== action.signer.address) {
    throw new Refusal('E_MALFORMED', "The action's sig.pubkey is not its signer's address.")
  }
  return action
}

/** Checks id and signature. `Verification` also checks the action against its delegation. */
export function assertAuthentic(crypto: Crypto, action: Action): void {
  Envelope.assertId(crypto, action.id, message(action), 'action')
  Envelope.assertSigned(crypto, action.signer.address, action.id, action.sig.value, 'E_BAD_ACTION_STAMP')
}
