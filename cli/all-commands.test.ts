import type { Command } from 'commander'
import { parse } from 'shell-quote'
import { describe, expect, test } from 'vitest'
import { allCommands } from './all-commands.ts'
import { createProgram } from './program.ts'

const descendants = (command: Command): Command[] =>
  command.commands.flatMap((child) => [child, ...descendants(child)])
const pathOf = (command: Command): string[] =>
  command.parent ? [...pathOf(command.parent), command.name()] : []

/** Parses a command line with no action behind it, and gives what it printed and which command would have run. */
function rehearse(args: string[]) {
  const program = createProgram(allCommands)
  const seen = { text: '', ran: '' }
  const write = (text: string) => {
    seen.text += text
  }
  for (const command of [program, ...descendants(program)]) {
    command.exitOverride().configureOutput({ writeOut: write, writeErr: write })
    if (command.commands.length === 0)
      command.action(() => {
        seen.ran = pathOf(command).join(' ')
      })
  }
  try {
    program.parse(args, { from: 'user' })
  } catch (error) {
    if (!String(error.code).startsWith('commander.')) throw error
  }
  return seen
}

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
      const lines = examples.replaceAll('\\\n', '').trim().split('\n')
      const runs = lines.flatMap((line) => {
        const words = parse(line, (variable) => variable)
        return words.includes('farebox')
          ? [rehearse(words.slice(words.lastIndexOf('farebox') + 1).map(String))]
          : []
      })
      expect(runs.filter(({ text }) => text)).toEqual([])
      expect(runs.map(({ ran }) => ran)).toContainEqual(expect.stringMatching(`^${name}`))
    })
  },
)

test.each([
  ['connect', '--budget'],
  ['connect', '--budget', '--install', 'cursor'],
  ['call', 'echo', '--max-price', ''],
  ['sell', '--price', '-bash.002'],
  ['sell', '--price', 'report=/bin/zsh.05'],
])('an amount that a shell has eaten is refused with the cause: %s %s %s', (...args) => {
  expect(rehearse(args)).toEqual({ ran: '', text: expect.stringContaining('write dollars bare') })
})
