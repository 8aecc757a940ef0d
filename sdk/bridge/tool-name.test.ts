import fc from 'fast-check'
import { expect, test } from 'vitest'
import { serviceOf, toolName } from './tool-name.ts'

const tool = fc.record({
  serviceId: fc.bigInt(1n, 10n ** 9n),
  name: fc.oneof(fc.string({ unit: 'binary', minLength: 1 }), fc.stringMatching(/^[a_.s1-]{1,70}$/)),
})

test('a plain name stays recognizable', () => {
  expect(toolName({ serviceId: 7n, name: 'wordcount' })).toBe('wordcount_s7')
  expect(toolName({ serviceId: 7n, name: 'files.read' })).toMatch(/^files_read--[0-9a-f]{8}_s7$/)
})

test('any name is short, safe for every client, and leads back to its service', () => {
  fc.assert(
    fc.property(tool, (id) => {
      expect(toolName(id)).toMatch(/^[a-zA-Z][\w-]{0,39}$/)
      expect(serviceOf(toolName(id))).toBe(id.serviceId)
    }),
    { seed: 1, numRuns: 500 },
  )
})

test('names that differ in any way, or imitate a listed name, stay distinct', () => {
  const long = 'x'.repeat(70)
  const imitation = toolName({ serviceId: 1n, name: 'a.b' }).replace(/_s1$/, '')
  const names = [
    'a.b',
    'a b',
    'a_b',
    imitation,
    `${long}1`,
    `${long}2`,
    'a_s2',
    'a',
    '*',
    '天气',
    '天氣',
    'budget',
  ]
  const listed = [1n, 2n].flatMap((serviceId) => names.map((name) => toolName({ serviceId, name })))
  expect(new Set([...listed, 'budget']).size).toBe(listed.length + 1)
})
