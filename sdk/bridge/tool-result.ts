import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { type CallToolResult, type ContentBlock, isSpecType } from '@modelcontextprotocol/server'
import type { Receipt } from '../client/call.ts'
import * as Json from '../protocol/Json.ts'
import { writePrivate } from '../system/home.ts'
import { describeCost } from './wording.ts'

/** The official clients drop the connection at a message of 10 MB. */
const largestResult = 8 * 1024 * 1024

export function textResult(text: string, isError?: true): CallToolResult {
  return { content: [{ type: 'text', text }], isError }
}

/** A seller's result with its cost after it. It has been paid for, so no flaw in it may lose it. */
export function paidResult(
  home: string,
  { result, cost }: Receipt,
  left: bigint | undefined,
): CallToolResult {
  const { structuredContent, isError } = result
  const note: ContentBlock = {
    type: 'text',
    text: `[Farebox] The above is from the seller. ${describeCost(cost, left)}`,
  }
  const _meta = { 'farebox/receipt': { cost: cost.toString(), left: left?.toString() } }
  const json = 6 * Json.roughLength(result) > largestResult ? JSON.stringify(result) : ''
  if (Buffer.byteLength(json) > largestResult) {
    const path = join(home, 'results', `${randomUUID()}.json`)
    writePrivate(path, json, 'replace')
    const text = `[Farebox] The result is too large to pass on, so it was saved as ${path}. ${describeCost(cost, left)}`
    return { content: [{ type: 'text', text }], isError, _meta }
  }
  const content = result.content.map(
    (block): ContentBlock =>
      isSpecType.ContentBlock(block) ? block : { type: 'text', text: JSON.stringify(block) },
  )
  return { content: [...content, note], structuredContent, isError, _meta }
}
