import * as Json from '../../../sdk/protocol/Json.ts'
import { ToolError } from '../../tools/tool.ts'
import type { Parameter } from './operations.ts'

export type Pair = [name: string, encodedValue: string]

type Styled = Pick<Parameter, 'argument' | 'name' | 'style' | 'explode'>

const separators: Record<string, string> = { spaceDelimited: '%20', pipeDelimited: '%7C' }

export function invalid(argument: string, fault: string): ToolError {
  return new ToolError(`invalid arguments: ${argument.slice(0, 100)}: ${fault}`)
}

/** A lone surrogate becomes U+FFFD, where `encodeURIComponent` alone would throw. */
export function percentEncode(text: string): string {
  return encodeURIComponent(Buffer.from(text).toString())
}

function scalar(value: unknown, argument: string): string {
  if (typeof value === 'object' && value !== null) throw invalid(argument, 'it is nested too deeply')
  return String(value ?? '')
}

/** A path's or a header's value, in the `simple`, `label` or `matrix` style. */
export function inline(
  { argument, name, style, explode }: Styled,
  value: unknown,
  encode: (text: string) => string,
): string {
  const text = (part: unknown): string => encode(scalar(part, argument))
  const items = Json.isObject(value)
    ? Object.entries(value).map((entry) => entry.map(text).join(explode ? '=' : ','))
    : [value].flat().map(text)
  if (style === 'label') return `.${items.join(explode ? '.' : ',')}`
  if (style !== 'matrix') return items.join(',')
  if (!explode) return `;${name}=${items.join(',')}`
  return items.map((item) => (Json.isObject(value) ? `;${item}` : `;${name}=${item}`)).join('')
}

/** A query's, a cookie's or a form's fields, in the `form`, `deepObject` or a delimited style. */
export function pairs({ argument, name, style, explode }: Styled, value: unknown): Pair[] {
  const text = (part: unknown): string => percentEncode(scalar(part, argument))
  if (style === 'deepObject') return bracketed(name, value)
  if (!explode) {
    const items = Json.isObject(value) ? Object.entries(value).flat() : [value].flat()
    return [[name, items.map(text).join(separators[style] ?? ',')]]
  }
  const entries = Json.isObject(value) ? Object.entries(value) : [[name, value] as const]
  return entries.flatMap(([key, member]) => [member].flat().map((item): Pair => [key, text(item)]))
}

/** `a[b][0]=c`, as APIs that take nested fields read them. */
export function bracketed(name: string, value: unknown): Pair[] {
  if (typeof value !== 'object' || value === null) return [[name, percentEncode(String(value ?? ''))]]
  return Object.entries(value).flatMap(([key, member]) => bracketed(`${name}[${key}]`, member))
}
