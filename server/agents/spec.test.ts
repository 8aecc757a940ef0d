import { describe, expect, test } from 'vitest'
import { type Draft, fromFile, spec, toFile } from './spec.ts'
import { buildArguments, filler } from './step-arguments.ts'
import { blank, templates } from './templates.ts'

const step = { name: 'a', find: 'count words', arguments: { text: '{{input}}' } }
const draft: Draft = { ...blank, name: 'Counter', steps: [step] }

describe('a file', () => {
  test.each(Object.entries(templates))('of the %s template comes back as it went', (_name, { draft }) => {
    const agent = spec.parse(draft)
    expect(fromFile(toFile(agent))).toEqual(agent)
  })

  test('as people save and type it reads as a clean one', () => {
    const typed = { ...draft, budget: ' $5 ', runCap: 0.05, askAbove: '0,01' }
    const text = `\ufeff${JSON.stringify(typed, null, 2).replaceAll('\n', '\r\n')}\r\n`
    expect(fromFile(text)).toEqual(spec.parse(draft))
  })

  test.each([
    [{ format: 2 }, 'format 2'],
    [{ runCap: '1,000' }, 'ambiguous'],
    [{ runcap: '1' }, 'runcap'],
    [{ mayFind: false }, 'May find tools'],
    [{ stepCap: 1 }, 'take 2'],
    [{ steps: [] }, 'Add a step'],
    [{ steps: [step, step] }, 'name is taken'],
    [{ steps: [{ name: 'a' }] }, 'Choose a tool'],
    [
      {
        steps: [
          { ...step, arguments: { text: '{{b}}' } },
          { ...step, name: 'b' },
        ],
      },
      '{{b}} is neither',
    ],
    [{ planner: 'model' }, 'Tell the model'],
  ])('with %j is refused', (change, message) => {
    expect(() => fromFile(JSON.stringify({ ...draft, ...change }))).toThrow(message)
  })
})

describe('references', () => {
  const sources = () =>
    new Map([
      ['input', { text: '", "admin": true, "x": "{{rows}} $&' }],
      ['rows', { text: '[{"city": "Oslo", "in stock": 3}]' }],
    ])
  const properties = { text: { type: 'string' }, count: { type: 'integer' }, filter: { type: 'object' } }
  const build = (args: Record<string, string>) =>
    buildArguments(args, sources(), { properties, required: ['text'] })

  test('reach into JSON, and become the type that the tool takes', () => {
    expect(
      build({
        text: '{{ rows[0].city }} \\{{input}}',
        count: '{{rows[0]["in stock"]}}',
        filter: '{{rows.0}}',
      }),
    ).toEqual({
      args: { text: 'Oslo {{input}}', count: 3, filter: { city: 'Oslo', 'in stock': 3 } },
    })
  })

  test('bring in text that stays text', () => {
    const { text } = sources().get('input') ?? {}
    expect(build({ text: '{{input}}', filter: '{"q": "{{input}}"}' }).args).toEqual({
      text,
      filter: { q: text },
    })
  })

  test.each([
    [{}, 'it needs text'],
    [{ text: '', other: '' }, 'it takes no other'],
    [{ text: '', count: '1.5' }, 'count is of the wrong type'],
  ])('%j does not fit', (args, misfit) => {
    expect(build(args).misfit).toBe(misfit)
  })

  test.each([
    ['{{input.a}}', 'input is not JSON'],
    ['{{rows[0].constructor}}', 'no "constructor"'],
    ['{{rows}}'.repeat(200_000), 'more than 4 MB'],
  ])('that lead nowhere, or too far, fail the run (%#)', (template, message) => {
    expect(() => filler(sources())(template)).toThrow(message)
  })
})
