import { expect, test } from 'vitest'
import { price } from './options.ts'

test.each([
  ['free', '0'],
  ['ping=Free', 'ping=0'],
  ['0.002', '0.002'],
  ['free=10', 'free=10'],
])('the price %s is read as %s', (typed, read) => expect(price(typed)).toBe(read))
