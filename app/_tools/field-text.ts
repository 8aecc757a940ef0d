import { plainText } from '../../sdk/client/plain-text.ts'
import type { Parameter } from './parameters.ts'

/** A choice or a default, for reading. */
export function valueLabel(value: unknown): string {
  return plainText(typeof value === 'string' && value.trim() ? value : JSON.stringify(value), 80)
}

/** A value as its field holds it. A choice is held as its index. */
export function toText({ kind, choices }: Parameter, value: unknown): string {
  if (value === undefined) return ''
  if (kind === 'choice') return choices.includes(value) ? String(choices.indexOf(value)) : ''
  return kind === 'text' && typeof value === 'string' ? value : JSON.stringify(value, null, 2)
}

export type Reading = { value: unknown; problem?: undefined } | { problem: string }

export function readJson(text: string): Reading {
  try {
    return { value: JSON.parse(text.trim()) }
  } catch (error) {
    return { problem: `This is not JSON: ${(error as Error).message}` }
  }
}

/** What a field's text means. A blank optional field has the value undefined, and is left out of the call. */
export function fromText({ kind, type, required, choices }: Parameter, text: string): Reading {
  if (kind === 'text' ? text === '' : text.trim() === '')
    return required ? { problem: 'This is required.' } : { value: undefined }
  if (kind === 'text') return { value: text }
  if (kind === 'choice') return { value: choices[Number(text)] }
  if (kind === 'json') return readJson(text)
  const value = /^\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*$/i.test(text) ? Number(text) : Number.NaN
  if (!Number.isFinite(value)) return { problem: 'Write a plain number, such as 1200 or 0.5.' }
  if (type === 'integer' && !Number.isSafeInteger(value))
    return { problem: 'Write a whole number of at most 15 digits.' }
  return { value }
}
