import * as z from 'zod'
import { defineTool, type Tool } from '../tools/tool.ts'
import type { JobPool } from './job-pool.ts'

/** Tools that need no network, with what a listing of them says. */
export interface Pack {
  /** Names it in a config file and in the database. */
  key: string
  name: string
  summary: string
  category: string
  price: bigint
  tools(pool: JobPool): readonly Tool[]
}

const text = (description: string, example: string): z.ZodString =>
  z.string().meta({ description, examples: [example] })
const people = '{"people":[{"name":"Ada","age":36},{"name":"Ben","age":24}]}'
const table = z.object({
  csv: text('The table, with column names in its first row.', 'city,orders\nOslo,12\nLima,30\nOslo,18\n'),
  delimiter: z.string().length(1).optional().describe('Detected when left out.'),
})
const zone = z.string().max(64).default('UTC')

export const packs: readonly Pack[] = [
  {
    key: 'markdown',
    name: 'Markdown converter',
    summary: 'Turns Markdown into safe HTML, and web pages back into Markdown that a model can read.',
    category: 'mcp:documents',
    price: 500n,
    tools: (pool) => [
      defineTool({
        name: 'markdown_to_html',
        description:
          'Renders GitHub-flavoured Markdown as HTML. Raw HTML is escaped and script links are dropped.',
        input: z.object({ markdown: text('The Markdown to render.', '# Hello\n\nPaid **per call**.') }),
        readOnly: true,
        run: pool.run('markdownToHtml'),
      }),
      defineTool({
        name: 'html_to_markdown',
        description:
          'Converts an HTML page or fragment to Markdown, without scripts and styles. Tables stay HTML.',
        input: z.object({ html: text('The HTML to convert.', '<h1>Hello</h1><p>Paid <b>per call</b>.</p>') }),
        readOnly: true,
        run: pool.run('htmlToMarkdown'),
      }),
    ],
  },
  {
    key: 'json',
    name: 'JSON and YAML',
    summary: 'Picks values out of JSON with JMESPath, and converts between JSON and YAML.',
    category: 'mcp:data',
    price: 200n,
    tools: (pool) => [
      defineTool({
        name: 'json_query',
        description: 'Filters, sorts and reshapes a JSON document with a JMESPath query, and returns JSON.',
        input: z.object({
          json: text('The JSON document, as text.', people),
          query: text('A JMESPath query, such as people[?age > `30`].name', 'people[?age > `30`].name'),
        }),
        readOnly: true,
        run: pool.run('jsonQuery'),
      }),
      defineTool({
        name: 'yaml_to_json',
        description: 'Converts YAML to JSON. Several documents give an array.',
        input: z.object({ yaml: text('The YAML to convert.', 'name: farebox\nports: [3000, 8546]\n') }),
        readOnly: true,
        run: pool.run('yamlToJson'),
      }),
      defineTool({
        name: 'json_to_yaml',
        description: 'Converts JSON to YAML.',
        input: z.object({ json: text('The JSON document, as text.', people) }),
        readOnly: true,
        run: pool.run('jsonToYaml'),
      }),
    ],
  },
  {
    key: 'diff',
    name: 'Text diff',
    summary: 'Shows exactly what changed between two texts, and applies such changes.',
    category: 'mcp:documents',
    price: 300n,
    tools: (pool) => [
      defineTool({
        name: 'diff_text',
        description: 'Compares two texts line by line and returns their differences as a unified diff.',
        input: z.object({
          before: text('The old text.', 'one\ntwo\n'),
          after: text('The new text.', 'one\n2\n'),
          context: z.int().min(0).max(100).default(3).describe('Unchanged lines shown around each change.'),
        }),
        readOnly: true,
        run: pool.run('diffText'),
      }),
      defineTool({
        name: 'apply_patch',
        description: 'Applies a unified diff to a text and returns the new text.',
        input: z.object({
          text: text('The text to change.', 'one\ntwo\n'),
          patch: text('A unified diff of one file.', '@@ -1,2 +1,2 @@\n one\n-two\n+2\n'),
        }),
        readOnly: true,
        run: pool.run('applyPatch'),
      }),
    ],
  },
  {
    key: 'csv',
    name: 'CSV analyst',
    summary: 'Exact statistics for each column of a spreadsheet, and its rows as JSON.',
    category: 'mcp:data',
    price: 1000n,
    tools: (pool) => [
      defineTool({
        name: 'csv_summary',
        description:
          'Summarizes each column of a CSV table: minimum, maximum, sum, mean, median and standard deviation for numbers, and the commonest values for text.',
        input: table,
        readOnly: true,
        run: pool.run('csvSummary'),
      }),
      defineTool({
        name: 'csv_to_json',
        description: 'Converts a CSV table to a JSON array with one object a row. Cells stay text.',
        input: table,
        readOnly: true,
        run: pool.run('csvToJson'),
      }),
    ],
  },
  {
    key: 'time',
    name: 'Time zones and schedules',
    summary: 'Converts times between zones, daylight saving included, and says when a cron job runs next.',
    category: 'mcp:time',
    price: 100n,
    tools: (pool) => [
      defineTool({
        name: 'convert_time',
        description: 'Gives a date and time, or the current time, in another time zone, with its weekday.',
        input: z.object({
          time: z
            .string()
            .max(64)
            .optional()
            .describe('ISO 8601, such as 2030-06-01T09:30. Now, when left out.'),
          from: zone.describe('The zone of a time that has no offset, such as America/New_York.'),
          to: zone.describe('The zone to answer in, such as Asia/Tokyo.'),
        }),
        readOnly: true,
        run: pool.run('convertTime'),
      }),
      defineTool({
        name: 'cron_runs',
        description: 'Lists the next times at which a cron expression fires.',
        input: z.object({
          expression: text('Five fields: minute, hour, day, month and weekday.', '30 9 * * MON-FRI')
            .min(1)
            .max(200),
          zone: zone.describe('The zone that the schedule runs in.'),
          after: z
            .string()
            .max(64)
            .optional()
            .describe('An ISO 8601 time to start from. Now, when left out.'),
          count: z.int().min(1).max(100).default(5).describe('How many to list.'),
        }),
        readOnly: true,
        run: pool.run('cronRuns'),
      }),
    ],
  },
]
