import { expect, test } from 'vitest'
import { marketOrigin } from './market.ts'

test.each([
  [' https://Market.example/connect?key=1 \r\n', 'https://market.example'],
  ['market.example', 'https://market.example'],
  ['localhost:3000/', 'http://localhost:3000'],
  ['http://127.0.0.1:3000', 'http://127.0.0.1:3000'],
])('%j is the market at %s', (typed, origin) => expect(marketOrigin(typed)).toBe(origin))

test.each([
  ['http://market.example', /not HTTPS/],
  ['http://127.0.0.1.market.example', /not HTTPS/],
  ['file:///market', /not a market's address/],
  ['', /not a market's address/],
])('%j is refused', (typed, message) => expect(() => marketOrigin(typed)).toThrow(message))
