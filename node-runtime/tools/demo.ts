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
    input: z.object({
      text: z.string().meta({
        description: 'The text whose words are counted.',
        examples: ['Pay only for the calls that you make.'],
      }),
    }),
    readOnly: true,
    run: ({ text }) => String(countWords(text)),
  }),
  defineTool({
    name: 'echo',
    description: 'Returns a text unchanged.',
    input: z.object({
      text: z.string().meta({ description: 'The text to return.', examples: ['Hello, marketplace.'] }),
    }),
    readOnly: true,
    run: ({ text }) => text,
  }),
]
