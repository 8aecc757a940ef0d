import { GuardError } from '../../sdk/system/guard.ts'

/** Why something of a seller's couldn't be read, worded to follow a colon on their page. */
export class Unreadable extends Error {}

const networkFaults: Record<string, string> = {
  ECONNREFUSED: 'the connection was refused',
  ENOTFOUND: 'its host name is unknown',
  EAI_AGAIN: 'its host name could not be looked up',
  UND_ERR_SOCKET: 'the connection was closed early',
}

export async function download(fetcher: typeof fetch, url: string, init?: RequestInit): Promise<Uint8Array> {
  try {
    const response = await fetcher(url, init)
    if (response.ok) return new Uint8Array(await response.arrayBuffer())
    await response.body?.cancel()
    throw new Unreadable(`it answered HTTP ${response.status}`)
  } catch (error) {
    if (error instanceof Unreadable) throw error
    if (error instanceof GuardError) throw new Unreadable(error.reason)
    const code = (error as { cause?: { code?: string } }).cause?.code
    throw new Unreadable(networkFaults[code ?? ''] ?? `the request failed${code ? ` (${code})` : ''}`)
  }
}

/** The decoder drops a byte order mark. */
export function parseJson(bytes: Uint8Array): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(bytes))
  } catch {
    throw new Unreadable('it is not JSON')
  }
}

export function problemOf(error: unknown): string {
  if (error instanceof Unreadable) return error.message
  throw error
}
