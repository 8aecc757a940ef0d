import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser'
import * as z from 'zod'
import { readText } from './home.ts'

/** Parses JSON that a person may have edited, with comments or trailing commas. A fault is named by its line. */
export function parseJson(text: string): unknown {
  const errors: ParseError[] = []
  const value: unknown = parse(text, errors, { allowTrailingComma: true })
  const [error] = errors
  if (!error) return value
  const line = text.slice(0, error.offset).split(/\r\n?|\n/).length
  const code = printParseErrorCode(error.error)
  const words = code.replace(/(?<=.)[A-Z]/g, ' $&').toLowerCase()
  const fix = code === 'InvalidEscapeCharacter' ? '. Write each backslash twice' : ''
  throw new Error(`line ${line} is not JSON: ${words}${fix}.`)
}

/** The text of a file that must be there. Its errors leave the path for the caller to name. */
export function readRequiredText(path: string): string {
  const text = readText(path)
  if (text === undefined) throw new Error('there is no such file.')
  if (text.includes('\0')) throw new Error('it is not UTF-8 text. Save it as UTF-8.')
  if (text.trim() === '') throw new Error('it is empty.')
  if (/^\s*```/.test(text)) throw new Error('it begins with a Markdown fence. Remove the ``` lines.')
  return text
}

/** Reads and checks a JSON file that a person may have edited. */
export async function readConfigFile<Schema extends z.ZodType>(
  path: string,
  schema: Schema,
): Promise<z.output<Schema>> {
  let value: unknown
  try {
    value = parseJson(readRequiredText(path))
  } catch (cause) {
    throw new ConfigFileError(path, (cause as Error).message, { cause })
  }
  const checked = schema.safeParse(value, { error: withFix })
  if (checked.success) return checked.data
  const faults = checked.error.issues.map(
    ({ path, message }) => `\n  ${z.core.toDotPath(path) || 'top level'}: ${message}`,
  )
  throw new ConfigFileError(path, faults.join(''))
}

/** Where Zod's own words would not say what to do. */
function withFix(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'unrecognized_keys' && issue.inst instanceof z.ZodObject) {
    const fields = Object.keys(issue.inst.shape).join(', ')
    return `there is no field "${issue.keys.join('" or "')}". Remove it, or use one of: ${fields}.`
  }
  if (issue.code !== 'invalid_type') return undefined
  const { expected, input } = issue
  const kind = {
    array: 'a list in [ ]',
    object: 'an object in { }',
    record: 'an object in { }',
    string: 'text in quotes',
    number: 'a number without quotes',
    int: 'a whole number',
  }[expected as string]
  return kind && (input === undefined ? `it is missing. Add it, as ${kind}.` : `write it as ${kind}.`)
}

export class ConfigFileError extends Error {
  override readonly name = 'ConfigFileError'

  constructor(path: string, fault: string, options?: ErrorOptions) {
    super(`${path}: ${fault}`, options)
  }
}
