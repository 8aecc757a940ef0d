import fc from 'fast-check'
import { test } from 'vitest'

const isLong = process.env.MODE === 'fuzz'
const longMs = Number(process.env.FAREBOX_FUZZ_SECONDS ?? 12) * 1000

/** A property as a short seeded test. `npm run fuzz` runs each against the clock instead, from a new seed. */
export function fuzz<Inputs>(
  name: string,
  property: fc.IRawProperty<Inputs>,
  short: { seed: number; numRuns: number },
): void {
  test(`fuzzed: ${name}`, { timeout: 60_000 + longMs }, async () => {
    const seed = Number(process.env.FAREBOX_FUZZ_SEED ?? Date.now() % 2 ** 31)
    const long = { seed, numRuns: Number.MAX_SAFE_INTEGER, interruptAfterTimeLimit: longMs }
    const run = await fc.check(property, isLong ? long : short)
    if (run.failed) throw new Error(fc.defaultReportMessage(run), { cause: run.errorInstance })
    if (isLong) process.stdout.write(`${`${run.numRuns}`.padStart(9)} cases, seed ${seed}: ${name}\n`)
  })
}

/** Near misses of a good value, which reach deeper into a parser than random input does. */
export function editsOf<Unit>(good: readonly Unit[], unit: fc.Arbitrary<Unit>): fc.Arbitrary<Unit[]> {
  const edit = fc.tuple(fc.nat(good.length), fc.nat(3), fc.array(unit, { maxLength: 3 }))
  return fc
    .array(edit, { minLength: 1, maxLength: 3 })
    .map((edits) => edits.reduce((units, [at, cut, added]) => units.toSpliced(at, cut, ...added), [...good]))
}

function pathsIn(value: unknown): string[][] {
  if (typeof value !== 'object' || value === null) return []
  return Object.entries(value).flatMap(([key, child]) => [
    [key],
    ...pathsIn(child).map((path) => [key, ...path]),
  ])
}

const awkward = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom(undefined, null, '', '\n', '\0', '\ud800', -0, 1e308, 2 ** 53, [], [[]], { toString: 1 }),
  fc.constant(0).map(() => JSON.parse(`${'['.repeat(200)}${']'.repeat(200)}`)),
)

/** A good JSON value with a few of its parts dropped, replaced or misspelt. */
export function variantsOf(good: object): fc.Arbitrary<unknown> {
  const change = fc.constantFrom(...pathsIn(good)).chain((path) => {
    const part = path.reduce((parent, key) => Object(parent)[key], good as unknown)
    const character = fc.constantFrom(...'019afxZ:.,-+=*"( \né')
    const misspelt = editsOf([...`${part}`], character).map((units) => units.join(''))
    return fc.tuple(fc.constant(path), typeof part === 'string' ? fc.oneof(awkward, misspelt) : awkward)
  })
  return fc.array(change, { minLength: 1, maxLength: 2 }).map((changes) => {
    const variant = structuredClone(good)
    for (const [path, part] of changes) {
      const parent = path.slice(0, -1).reduce((each, key) => Object(each)[key], variant as unknown)
      // The other change may have put an array there, whose `length` takes only numbers.
      if (Array.isArray(parent) && path.at(-1) === 'length') continue
      Reflect.set(Object(parent), `${path.at(-1)}`, structuredClone(part))
    }
    return JSON.parse(JSON.stringify(variant))
  })
}
