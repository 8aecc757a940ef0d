import { readFile } from 'node:fs/promises'
import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser'
import * as z from 'zod'

/** Reads JSON that a person may have edited, with a BOM, comments or trailing commas, and checks it. */
export async function readConfigFile<Schema extends z.ZodType>(
  path: string,
  schema: Schema,
): Promise<z.output<Schema>> {
  const bytes = await readFile(path).catch((cause: NodeJS.ErrnoException) => {
    throw new ConfigFileError(path, cause.code === 'ENOENT' ? 'there is no such file.' : cause.message, {
      cause,
    })
  })
  const text = new TextDecoder().decode(bytes)
  if (text.includes('\0')) throw new ConfigFileError(path, 'it is not UTF-8 text. Save it as UTF-8.')
  const errors: ParseError[] = []
  const value: unknown = parse(text, errors, { allowTrailingComma: true })
  const [error] = errors
  if (error) {
    const line = text.slice(0, error.offset).split('\n').length
    const words = printParseErrorCode(error.error)
      .replace(/(?<=.)[A-Z]/g, ' $&')
      .toLowerCase()
    throw new ConfigFileError(path, `line ${line} is not JSON: ${words}.`)
  }
  const checked = schema.safeParse(value)
  if (checked.success) return checked.data
  const faults = checked.error.issues.map(
    ({ path, message }) => `\n  ${z.core.toDotPath(path) || 'top level'}: ${message}`,
  )
  throw new ConfigFileError(path, faults.join(''))
}

export class ConfigFileError extends Error {
  override readonly name = 'ConfigFileError'

  constructor(path: string, fault: string, options?: ErrorOptions) {
    super(`${path}: ${fault}`, options)
  }
}
