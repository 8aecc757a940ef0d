import { type Draft, format } from './spec.ts'

export interface Template {
  summary: string
  draft: Draft
}

export const blank = {
  format,
  name: '',
  planner: 'steps',
  mayFind: true,
  budget: '5',
  runCap: '0.05',
  stepCap: 12,
  askAbove: '0.01',
} satisfies Draft

/** They describe their tools and name none, so they work on any marketplace that has such tools. */
export const templates: Record<string, Template> = {
  table: {
    summary: 'Turns a CSV table into JSON, picks the biggest row, and returns it as YAML.',
    draft: {
      ...blank,
      name: 'Biggest order',
      sampleInput: 'city,orders\nOslo,12\nLima,30\nPune,18\n',
      steps: [
        { name: 'rows', find: 'convert CSV to JSON', arguments: { csv: '{{input}}' } },
        {
          name: 'top',
          find: 'query JSON with JMESPath',
          arguments: { json: '{{rows}}', query: 'max_by(@, &to_number(orders))' },
        },
        { name: 'yaml', find: 'convert JSON to YAML', arguments: { json: '{{top}}' } },
      ],
      answer: '{{top.city}} has the most orders.\n\n{{yaml}}',
    },
  },
  page: {
    summary: 'Strips a web page down to Markdown, and shows what changed since an older copy.',
    draft: {
      ...blank,
      name: 'Page changes',
      sampleInput: JSON.stringify(
        { before: '<h1>Prices</h1><p>Tea: $3</p>', after: '<h1>Prices</h1><p>Tea: $4</p>' },
        null,
        2,
      ),
      steps: [
        { name: 'before', find: 'convert HTML to Markdown', arguments: { html: '{{input.before}}' } },
        { name: 'after', find: 'convert HTML to Markdown', arguments: { html: '{{input.after}}' } },
        { name: 'changes', find: 'diff two texts', arguments: { before: '{{before}}', after: '{{after}}' } },
      ],
    },
  },
  words: {
    summary: 'Counts the words in a text. It asks you first if that costs more than a cent.',
    draft: {
      ...blank,
      name: 'Word counter',
      runCap: '1',
      sampleInput: 'Pay only for the calls that you make.',
      steps: [{ name: 'words', find: 'count words', arguments: { text: '{{input}}' } }],
      answer: 'It has {{words}} words.',
    },
  },
  analyst: {
    summary: 'A model answers questions about your data, with whatever tools it finds.',
    draft: {
      ...blank,
      name: 'Data analyst',
      planner: 'model',
      instructions:
        'Answer the question about the data that comes with it. Never do arithmetic yourself: find a tool ' +
        'for it, and prefer cheap, well-rated ones. Answer in two sentences or fewer.',
      sampleInput: 'What is the median number of orders?\n\ncity,orders\nOslo,12\nLima,30\nPune,18\n',
    },
  },
}
