import { Refusal } from './Refusal.ts'

export interface Entry {
  value: unknown
  /** Where the object starts, from 1. */
  line: number
}

/** Room for a record of a call with the largest arguments that a node takes. */
const longestObject = 64 * 1024 * 1024

const [newline, quotation, backslash, opening, closing] = [...'\n"\\{}'].map((char) => char.charCodeAt(0))

/**
 * The JSON objects in a text, one at a time and in constant memory. They may stand alone, in an array, one
 * to a line, or indented one after another.
 */
export async function* objects(chunks: AsyncIterable<string> | Iterable<string>): AsyncGenerator<Entry> {
  let [line, startLine, depth, brackets] = [1, 1, 0, 0]
  let [inString, escaped, sawJson] = [false, false, false]
  let held = ''
  for await (const chunk of chunks) {
    let start = 0
    for (let at = 0; at < chunk.length; at++) {
      const code = chunk.charCodeAt(at)
      if (code === newline) {
        if (inString) throw unreadable(line, 'a string is cut short by a line break')
        line++
      } else if (inString) {
        inString = escaped || code !== quotation
        escaped = !escaped && code === backslash
      } else if (code === opening) {
        if (depth++ === 0) [start, startLine, sawJson] = [at, line, true]
      } else if (depth === 0) {
        const char = chunk.charAt(at)
        brackets += Number(char === '[') - Number(char === ']')
        if (!/[\s,[\]]/.test(char) || brackets < 0) throw unreadable(line, 'expected a JSON object')
        sawJson ||= char === '['
      } else if (code === quotation) {
        inString = true
      } else if (code === closing && --depth === 0) {
        yield { value: parse(held + chunk.slice(start, at + 1), startLine), line: startLine }
        held = ''
      }
    }
    if (depth > 0) held += chunk.slice(start)
    if (held.length > longestObject) throw unreadable(startLine, 'an object is larger than 64 MB')
  }
  if (depth > 0 || brackets > 0) throw unreadable(depth > 0 ? startLine : line, 'the file is cut short')
  if (!sawJson) throw new Refusal('E_MALFORMED', 'The file is empty.')
}

function parse(text: string, line: number): unknown {
  try {
    return JSON.parse(text)
  } catch {
    const cause = /[“”]/.test(text)
      ? 'look for curly quotes'
      : 'look for a comment, or a missing or extra comma'
    throw unreadable(line, `the object is not valid JSON; ${cause}`)
  }
}

function unreadable(line: number, cause: string): Refusal {
  return new Refusal('E_MALFORMED', `Line ${line} cannot be read: ${cause}.`)
}
