import type { Command } from 'commander'
import { parse } from 'shell-quote'
import { allCommands } from '../cli/all-commands.ts'
import { createProgram } from '../cli/program.ts'

export const descendants = (command: Command): Command[] =>
  command.commands.flatMap((child) => [child, ...descendants(child)])
export const pathOf = (command: Command): string[] =>
  command.parent ? [...pathOf(command.parent), command.name()] : []

/** Parses a command line with no action behind it, and gives what it printed and which command would have run. */
export function rehearse(args: string[]) {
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

/** Rehearses each line of a script that runs `farebox`. */
export function rehearseScript(script: string) {
  return script
    .replaceAll('\\\n', '')
    .split('\n')
    .flatMap((line) => {
      const words = parse(line, (variable) => variable)
      const end = words.findIndex((word) => typeof word !== 'string')
      const plain = words.slice(0, end < 0 ? undefined : end).map(String)
      const start = plain.findLastIndex(
        (word, at) => word === 'farebox' && (at === 0 || /=|^--(?:no)?$/.test(plain[at - 1])),
      )
      return start < 0 ? [] : [rehearse(plain.slice(start + 1))]
    })
}
