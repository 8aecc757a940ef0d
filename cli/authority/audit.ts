import { createWriteStream } from 'node:fs'
import { rm } from 'node:fs/promises'
import { pipeline } from 'node:stream/promises'
import * as AuditRequest from '../../sdk/protocol/AuditRequest.ts'
import * as Service from '../../sdk/protocol/Service.ts'
import { auditFolderIn, readAuditLog, toJsonLines } from '../../sdk/system/audit-log.ts'
import { homeFolder } from '../../sdk/system/home.ts'
import { assertFree, readKey } from './inputs.ts'

export interface AuditOptions {
  out?: string
  node?: string
  key?: string
  principal?: string
}

export async function audit(options: AuditOptions): Promise<void> {
  const { out, node } = options
  assertFree(out)
  const lines = node ? await download(node, options) : toJsonLines(readAuditLog(auditFolderIn(homeFolder())))
  let isEmpty = true
  async function* noted(): AsyncGenerator<string | Uint8Array> {
    for await (const chunk of lines) {
      isEmpty &&= chunk.length === 0
      yield chunk
    }
  }
  try {
    await pipeline(noted, out ? createWriteStream(out, { flags: 'wx', mode: 0o600 }) : process.stdout)
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    // Half a log would verify as a whole one does.
    if (out && code !== 'EEXIST') await rm(out, { force: true })
    if (code !== 'EPIPE') throw error
  }
  if (isEmpty) console.error('There are no records. Only calls under a delegation leave one.')
  else if (out) console.error(`The log is in ${out}. Check it with "farebox verify".`)
}

async function download(
  endpoint: string,
  { key, principal }: AuditOptions,
): Promise<AsyncIterable<Uint8Array>> {
  const url = Service.route(endpoint, 'audit')
  const token = process.env.FAREBOX_NODE_TOKEN?.trim()
  if (!key && !token)
    throw new Error("Give a principal's --key, or set FAREBOX_NODE_TOKEN if the node is yours.")
  const authorization = key
    ? await AuditRequest.authorization(url, readKey(key, principal ? [principal.trim()] : []))
    : `Bearer ${token}`
  const response = await fetch(url, { headers: { authorization } }).catch((cause) => {
    throw new Error(`${url} could not be reached.`, { cause })
  })
  if (response.status === 401)
    throw new Error(
      `${url} did not accept the ${key ? 'signature. Use the endpoint as it is listed' : 'token'}.`,
    )
  if (!response.ok || !response.body) throw new Error(`${url} answered with HTTP ${response.status}.`)
  return response.body as unknown as AsyncIterable<Uint8Array>
}
