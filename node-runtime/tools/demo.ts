import * as z from 'zod'
import { defineTool, type Tool } from './tool.ts'

function countWords(text: string): number {
  const word = /\S+/g
  let count = 0
  while (word.test(text)) count++
  return count
}

export const demoTools: readonly Tool[] = [
  defineTool({
    name: 'wordcount',
    description: 'Counts the whitespace-separated words in a text.',
    input: z.object({ text: z.string().describe('The text whose words are counted.') }),
    readOnly: true,
    run: ({ text }) => String(countWords(text)),
  }),
  defineTool({
    name: 'echo',
    description: 'Returns a text unchanged.',
    input: z.object({ text: z.string().describe('The text to return.') }),
    readOnly: true,
    run: ({ text }) => text,
  }),
]
