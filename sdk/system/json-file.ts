import { createReadStream } from 'node:fs'
import * as JsonStream from '../protocol/JsonStream.ts'

/** The JSON objects in a file, or in standard input for `-`, without holding the file in memory. */
export function readObjects(path: string): AsyncGenerator<JsonStream.Entry> {
  return JsonStream.objects(decode(path))
}

export async function readAllObjects(path: string): Promise<unknown[]> {
  const values: unknown[] = []
  try {
    for await (const { value } of readObjects(path)) values.push(value)
  } catch (cause) {
    throw cause instanceof Error && !cause.message.includes(path)
      ? new Error(`${path}: ${cause.message}`, { cause })
      : cause
  }
  return values
}

async function* decode(path: string): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined
  try {
    for await (const chunk of path === '-' ? process.stdin : createReadStream(path)) {
      // Windows PowerShell saves text as UTF-16.
      decoder ??= new TextDecoder(chunk[0] === 0xff ? 'utf-16le' : 'utf-8', { fatal: true })
      yield decoder.decode(chunk, { stream: true })
    }
  } catch (cause) {
    const reasons: Record<string, string> = {
      ENOENT: 'there is no such file',
      EISDIR: 'it is a folder',
      ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8 text. Save it as UTF-8',
    }
    const { code = '', message } = cause as NodeJS.ErrnoException
    throw new Error(`${path} cannot be read: ${reasons[code] ?? message}.`, { cause })
  }
}
