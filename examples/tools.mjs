// A module of tools. With the local stack running: farebox sell examples/tools.mjs --price 0.002
import { defineTool, ToolError } from 'farebox/node'
import * as z from 'zod'

export default [
  defineTool({
    name: 'slugify',
    description: 'Turns a title into the last part of a URL.',
    input: z.object({ title: z.string().meta({ examples: ['Pay as you go'] }) }),
    readOnly: true,
    run({ title }) {
      const words = title.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu)
      if (!words) throw new ToolError('the title has no words')
      return words.join('-')
    },
  }),
]
