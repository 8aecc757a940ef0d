import { existsSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { esploraHeaders, listedHeaders } from '../../sdk/client/block-headers.ts'
import type * as Anchor from '../../sdk/protocol/Anchor.ts'
import type { Signer } from '../../sdk/protocol/Bip322.ts'
import * as BitcoinKey from '../../sdk/protocol/BitcoinKey.ts'
import { attempt } from '../../sdk/protocol/Crypto.ts'
import * as DelegationChain from '../../sdk/protocol/DelegationChain.ts'
import * as Envelope from '../../sdk/protocol/Envelope.ts'
import { printable } from '../../sdk/protocol/Refusal.ts'
import type * as Scope from '../../sdk/protocol/Scope.ts'
import type { Relays } from '../../sdk/relays/socket.ts'
import { parseRelayUrls } from '../../sdk/relays/urls.ts'
import { homeFolder, readText } from '../../sdk/system/home.ts'
import { readAllObjects } from '../../sdk/system/json-file.ts'
import { loadNativeCrypto } from '../../sdk/system/native-crypto.ts'
import { openWebSocket } from '../../sdk/system/web-socket.ts'
import type { HeaderOptions, RelayOptions } from './options.ts'

export const crypto = await loadNativeCrypto()

/** Prints lines that may hold a stranger's text. */
export function say(...lines: string[]): void {
  console.log(lines.map(printable).join('\n'))
}

export function toChain(values: unknown[], mode?: Scope.Mode): DelegationChain.DelegationChain {
  return DelegationChain.verify(crypto, values, mode)
}

export async function readChain(path: string, mode?: Scope.Mode): Promise<DelegationChain.DelegationChain> {
  return toChain(await readAllObjects(path), mode)
}

export function readKey(path: string, expected?: readonly string[]): Signer {
  const text = readText(path)
  // It is not repeated, as it may be a key that was given in place of a file's name.
  if (text === undefined)
    throw new Error('There is no file where --key points. "farebox key FILE" makes one.')
  return BitcoinKey.parse(crypto, text, expected)
}

export async function relaysFrom({ relay, quorum }: RelayOptions): Promise<Relays> {
  const fromEnvironment = process.env.FAREBOX_RELAYS?.trim()
  const given = relay ?? (fromEnvironment ? [fromEnvironment] : await pairedRelays())
  return { urls: parseRelayUrls(given), quorum, connect: openWebSocket, crypto }
}

async function pairedRelays(): Promise<string[]> {
  const { loadPairing } = await import('../../sdk/bridge/pairing.ts')
  return loadPairing(homeFolder())?.deployment.relays ?? []
}

export async function headersFrom({ headers, esplora }: HeaderOptions): Promise<Anchor.Headers | undefined> {
  if (headers) return listedHeaders(await readAllObjects(headers))
  const url = esplora ?? process.env.FAREBOX_ESPLORA?.trim()
  return url ? esploraHeaders(fetch, url) : undefined
}

export function assertFree(path: string | undefined): void {
  if (path && existsSync(path)) throw new Error(`${path} exists already. Choose another name with --out.`)
}

/** Signs with a key, or else shows what a wallet must sign and reads its signature from standard input. */
export async function signDraft<Signed>(
  draft: Envelope.Draft<Signed>,
  key: Signer | undefined,
): Promise<Signed> {
  if (key) return Envelope.sign(draft, key)
  const message = draft.message
    .split('\n')
    .map((line) => `  ${printable(line)}`)
    .join('\n')
  console.error(
    `${message}\n\nIn a wallet, sign that text's hash as a message, with ${draft.address}:\n\n  ${draft.id}\n`,
  )
  console.error('Paste the signature, then an empty line if it is not taken:')
  const lines = createInterface({ input: process.stdin })
  let pasted = ''
  for await (const line of lines) {
    pasted += `${line}\n`
    const signed = attempt(() => Envelope.complete(crypto, draft, pasted))
    const isOver = !line.trim() && pasted.trim() && !pasted.includes('-----BEGIN')
    if (!signed && !isOver) continue
    lines.close()
    break
  }
  return Envelope.complete(crypto, draft, pasted)
}
