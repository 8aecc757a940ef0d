import { portable } from '../../sdk/protocol/Crypto.ts'
import * as DelegationChain from '../../sdk/protocol/DelegationChain.ts'
import * as Envelope from '../../sdk/protocol/Envelope.ts'
import * as Json from '../../sdk/protocol/Json.ts'
import * as JsonStream from '../../sdk/protocol/JsonStream.ts'
import { Refusal } from '../../sdk/protocol/Refusal.ts'
import * as Revocation from '../../sdk/protocol/Revocation.ts'
import { defaultMaxSkew } from '../../sdk/protocol/Verification.ts'
import { textOf } from '../_ui/file-text.ts'

export function objectsIn(stream: ReadableStream<Uint8Array>): AsyncGenerator<JsonStream.Entry> {
  return JsonStream.objects(textOf(stream))
}

export function isRevocation(value: unknown): boolean {
  return Json.isObject(value) && 'delegation_id' in value && !('content' in value)
}

/** An agent can date a revocation years ahead. It stops nothing yet, so it must not pass for the end. */
export function hasBegun({ signed_at }: Revocation.Revocation): boolean {
  return Date.parse(signed_at) <= Date.now() + defaultMaxSkew
}

const largestImport = 512 * 1024

interface Import {
  chain: DelegationChain.DelegationChain
  revocation?: Revocation.Revocation
}

/** Reads one chain, and its revocation if there is one, from files in any order. `find` gives kept chains. */
export async function readImport(
  files: readonly Blob[],
  find: (id: string) => Promise<DelegationChain.DelegationChain | undefined>,
): Promise<Import> {
  if (files.reduce((sum, { size }) => sum + size, 0) > largestImport) {
    throw new Refusal(
      'E_MALFORMED',
      'That is over 512 kB, so it is no delegation. Logs go on the Audit page.',
    )
  }
  const values: Record<string, unknown>[] = []
  for (const file of files) {
    for await (const { value } of objectsIn(file.stream())) values.push(Object(value))
  }
  const [revocation] = values.filter(isRevocation).map((value) => Revocation.verify(portable, value))
  const subs = new Set(values.filter(({ kind }) => kind === 'agent-subdelegation'))
  const roots = values.filter((value) => !subs.has(value) && !isRevocation(value))
  if (roots.length > 1) throw new Refusal('E_MALFORMED', 'Import one delegation at a time.')

  const top = [...subs].find((sub) => !values.some(({ id }) => id === sub.parent_id))
  const named = Envelope.hash.safeParse(top?.parent_id ?? revocation?.delegation_id).data
  let chain = roots[0]
    ? DelegationChain.verify(portable, roots[0], 'permissive')
    : named && (await find(named))
  if (!chain)
    throw new Refusal('E_MALFORMED', 'Import the delegation that this belongs to, first or with it.')
  while (subs.size > 0) {
    const { id } = chain.leaf
    const next = [...subs].find(({ parent_id }) => parent_id === id) ?? [...subs][0] ?? {}
    chain = DelegationChain.extend(portable, chain, next, 'permissive')
    subs.delete(next)
  }
  if (revocation && !Revocation.concerns(chain, revocation)) {
    throw new Refusal('E_REVOKER_UNAUTHORIZED', 'That revocation does not end this delegation.')
  }
  if (revocation && !hasBegun(revocation)) {
    throw new Refusal(
      'E_NOT_YET_VALID',
      `That revocation is dated ${revocation.signed_at}. Sign one for now.`,
    )
  }
  return { chain, revocation }
}
