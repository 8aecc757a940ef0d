import type { Command } from 'commander'
import { example } from '../options.ts'

export function registerKey(program: Command): void {
  const command = program
    .command('key')
    .description('Print the Bitcoin address of a key file, first making the key if there is no such file.')
    .argument('<file>', 'where the key is kept')
    .action(async (file: string) => {
      const { existsSync } = await import('node:fs')
      const { crypto, readKey } = await import('../authority/inputs.ts')
      if (!existsSync(file)) {
        const { generate } = await import('../../sdk/protocol/BitcoinKey.ts')
        const { writePrivate } = await import('../../sdk/system/home.ts')
        writePrivate(file, generate(crypto), 'keep')
        console.error(`Made a new key in ${file}. It is for signing only: send no bitcoin to it.`)
      }
      console.log(readKey(file).address)
    })
  example(command, 'farebox key agent.key')
}
