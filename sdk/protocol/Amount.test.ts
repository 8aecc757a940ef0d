import fc from 'fast-check'
import { expect, test } from 'vitest'
import { editsOf, fuzz } from '../../test/fuzz.ts'
import * as Amount from './Amount.ts'

test.each([
  ['$0.002', 2000n],
  ['0,002', 2000n],
  ['.002', 2000n],
  [' 0.002 USDC', 2000n],
  ['\uFEFF0.002\r\n', 2000n],
  ['US$ 0.0020000', 2000n],
  ['０．００２', 2000n],
  ['5', 5_000_000n],
  ['5.', 5_000_000n],
  ['5 $', 5_000_000n],
  ['1,5', 1_500_000n],
  ['1.000', 1_000_000n],
  ['1,000.50', 1_000_500_000n],
  ['1.000,50', 1_000_500_000n],
  ['1\u00a0000,50', 1_000_500_000n],
  ['1,000,000', 1_000_000_000_000n],
  ['0', 0n],
])('reads %j as %d units', (text, units) => {
  expect(Amount.parse(text)).toBe(units)
})

test.each([
  ['1,000', /ambiguous. Write 1000 or 1\.000/],
  ['0.0000001', /finer than the smallest unit/],
  ['-1', /negative/],
  ['', /write dollars/],
  ['.', /write dollars/],
  ['1e3', /write dollars/],
  ['1,00,0', /write dollars/],
  ['1,000,5', /write dollars/],
  ['€5', /write dollars/],
  ['10²', /plain digits/],
  ['0x10', /write dollars/],
  ['9'.repeat(80), /too large/],
])('refuses %j and names the cause', (text, cause) => {
  expect(() => Amount.parse(text)).toThrow(cause)
})

test('prints exact dollars with at least cents', () => {
  const printed = [0n, 1n, 2000n, 1_500_000n, 1_250_000_000n, -50_000n].map(Amount.format)
  expect(printed).toEqual(['$0.00', '$0.000001', '$0.002', '$1.50', '$1,250.00', '-$0.05'])
})

fuzz(
  'an amount is read back from whatever it prints as',
  fc.property(fc.bigInt(0n, 2n ** 256n - 1n), (units) => {
    expect(Amount.parse(Amount.format(units))).toBe(units)
    expect(Amount.parse(Amount.toDecimal(units))).toBe(units)
  }),
  { seed: 1, numRuns: 500 },
)

const character = fc.constantFrom(..."0123456789.,' $-eUSDC²½①５\u00a0")
const typed = fc
  .oneof(fc.array(character), editsOf([...'$1,234,567.089'], character))
  .map((units) => units.join(''))

fuzz(
  'typed text is refused with our error, or read as the digits that it has',
  fc.property(typed, (text) => {
    let units: bigint
    try {
      units = Amount.parse(text)
    } catch (error) {
      return void expect(error).toBeInstanceOf(Amount.InvalidAmountError)
    }
    const significant = (digits: string) =>
      digits
        .replaceAll('５', '5')
        .replace(/\D/g, '')
        .replace(/^0+|0+$/g, '')
    expect(significant(`${units}`)).toBe(significant(text))
  }),
  { seed: 2, numRuns: 3000 },
)
