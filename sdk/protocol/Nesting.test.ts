import fc from 'fast-check'
import { expect } from 'vitest'
import { fuzz } from '../../test/fuzz.ts'
import * as Nesting from './Nesting.ts'

const childrenOf = (value: unknown) => (typeof value === 'object' && value ? Object.values(value) : undefined)
const depth = (value: unknown): number =>
  Math.max(0, ...(childrenOf(value)?.map(depth) ?? [])) + +!!childrenOf(value)
const count = (value: unknown): number =>
  childrenOf(value)?.reduce((sum, child) => sum + count(child), 1) ?? 0

fuzz(
  'nesting and containers are counted exactly, whatever the strings hold',
  fc.property(fc.jsonValue({ stringUnit: fc.constantFrom(...'"\\[{a') }), (value) => {
    const text = JSON.stringify([value])
    const [levels, opened] = [depth([value]), count([value])]
    expect([Nesting.exceeds([value], levels - 1), Nesting.exceeds([value], levels)]).toEqual([true, false])
    expect([Nesting.opensMoreThan(text, opened - 1), Nesting.opensMoreThan(text, opened)]).toEqual([
      true,
      false,
    ])
  }),
  { seed: 8259, numRuns: 500 },
)
