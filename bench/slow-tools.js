// A seller's module whose `echo` takes half a second, and may not run twice, so each call is stored before and after.
import { setTimeout } from 'node:timers/promises'

export default [
  {
    definition: { name: 'echo', inputSchema: { type: 'object' } },
    call: ({ text }, { signal }) => setTimeout(500, { content: [{ type: 'text', text }] }, { signal }),
  },
]
