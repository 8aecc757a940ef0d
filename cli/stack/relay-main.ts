import { Command } from 'commander'
import { startRelay } from './relay.ts'

const { port, data } = new Command('relay')
  .requiredOption('--port <number>', 'the loopback port', Number)
  .requiredOption('--data <folder>', 'where events are kept')
  .parse()
  .opts<{ port: number; data: string }>()

const relay = await startRelay({ port, dataDir: data })
console.log(`The relay is at ${relay.url}`)
for (const signal of ['SIGTERM', 'SIGINT'])
  process.once(signal, () => relay.close().then(() => process.exit(0)))
