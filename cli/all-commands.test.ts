import { describe, expect, test } from 'vitest'
import { descendants, pathOf, rehearse, rehearseScript } from '../test/rehearsal.ts'
import { allCommands } from './all-commands.ts'
import { createProgram } from './program.ts'

const commands = descendants(createProgram(allCommands))

describe.each(commands.map((command) => [pathOf(command).join(' '), command] as const))(
  'farebox %s',
  (name, command) => {
    test('has help for itself, its arguments and its options, under a heading', () => {
      const parts = [command, ...command.registeredArguments, ...command.options]
      const bare = parts.filter(
        (part) => !(typeof part.description === 'function' ? part.description() : part.description),
      )
      expect(bare.map((part) => part.name())).toEqual([])
      expect(command.helpGroup()).not.toBe('')
    })

    test('has examples, which parse', () => {
      const [, examples = ''] = rehearse([...pathOf(command), '--help']).text.split(/^Examples?:\n/m)
      const runs = rehearseScript(examples)
      expect(runs.filter(({ text }) => text)).toEqual([])
      expect(runs.map(({ ran }) => ran)).toContainEqual(expect.stringMatching(`^${name}`))
    })
  },
)

test.each([
  ['connect', '--budget'],
  ['connect', '--budget', '--install', 'cursor'],
  ['connect', '--daily-cap', '0'],
  ['call', 'echo', '--max-price', ''],
  ['sell', '--price', '-bash.002'],
  ['sell', '--price', 'report=/bin/zsh.05'],
  ['sell', '--price', '0'],
  ['sell', '--price', 'report=00'],
  ['sell', '--price', '.50'],
])('an amount that a shell has eaten is refused with the cause: %s %s %s', (...args) => {
  expect(rehearse(args)).toEqual({ ran: '', text: expect.stringContaining('write dollars bare') })
})
