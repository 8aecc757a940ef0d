import type { ChildProcessWithoutNullStreams } from 'node:child_process'
import { once } from 'node:events'
import { dirname, join } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { ProtocolError } from '@modelcontextprotocol/client'
import { getDefaultEnvironment } from '@modelcontextprotocol/client/stdio'
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio'
import spawn from 'cross-spawn'
import type { Logger } from '../log.ts'
import { connectMcp, type Handshake } from './mcp-connection.ts'
import { redactor, secretsAmong, secretsInArguments } from './secrets.ts'
import { type Connection, type ConnectionEvents, Upstream } from './upstream.ts'

export interface CommandUpstreamOptions {
  command: string
  args?: readonly string[]
  /** All that the process gets, beside `PATH`, `HOME` and the few others that any program needs. */
  env?: Record<string, string>
  cwd?: string
  log: Logger
}

/** A package runner may have to download the server first. */
const startMs = 180_000
const largestMessage = 64 * 1024 * 1024

/** An MCP server that speaks over its standard streams. Every buyer shares the one process. */
export function commandUpstream(options: CommandUpstreamOptions): Upstream {
  const { args = [], env = {}, log } = options
  const secrets = [...secretsAmong(Object.entries(env)), ...secretsInArguments(args).flat()]
  let mode: Handshake['mode'] = 'legacy'

  async function connect(events: ConnectionEvents): Promise<Connection> {
    const child = await startChild(options, redactor(secrets).text)
    try {
      // The framing is the same both ways, and this class takes any two streams.
      const transport = new StdioServerTransport(child.stdout, child.stdin, { maxBufferSize: largestMessage })
      const hungUp = new Promise<void>((resolve) => {
        transport.onclose = resolve
      })
      const connection = await connectMcp(transport, { mode, timeout: startMs }, events)
      void Promise.race([hungUp, child.exited]).then(async () => events.lost(await child.obituary()))
      return { ...connection, close: () => connection.close().finally(child.stop) }
    } catch (cause) {
      const failure = await child.obituary(cause)
      await child.stop()
      // Older servers may exit at a probe, so `initialize` goes first. A stateless one refuses it.
      if (!(cause instanceof ProtocolError) || mode === 'auto') throw failure
      mode = 'auto'
      return connect(events)
    }
  }
  return new Upstream({ connect, secrets, relistMs: 60_000, log })
}

interface Child extends Pick<ChildProcessWithoutNullStreams, 'stdin' | 'stdout'> {
  exited: Promise<unknown>
  /** How it ended, with its last words. */
  obituary(cause?: unknown): Promise<Error>
  stop(): Promise<void>
}

async function startChild(
  { command, args = [], env, cwd, log }: CommandUpstreamOptions,
  redact: (text: string) => string,
): Promise<Child> {
  // In a group of its own, so that what it starts (as npx does) ends with it, and Ctrl-C lets calls drain first.
  const apart = { detached: process.platform !== 'win32', windowsHide: true }
  const environment = { ...getDefaultEnvironment(), ...env } as NodeJS.ProcessEnv
  const child = spawn(command, args, { ...apart, cwd, env: environment }) as ChildProcessWithoutNullStreams
  await once(child, 'spawn').catch(({ code }: NodeJS.ErrnoException) => {
    const fault = code === 'ENOENT' ? 'was not found' : `could not be run (${code})`
    throw new Error(
      `The command "${command}" ${fault}. Check its name and PATH${cwd ? `, and that ${cwd} exists` : ''}.`,
    )
  })
  const exited = new Promise((resolve) => child.once('exit', resolve))
  const closed = new Promise((resolve) => child.once('close', resolve))

  // It ends the group when its input closes, which also happens if this process is killed outright.
  // This file and its bundle are both two folders deep.
  const script = join(dirname(fileURLToPath(import.meta.url)), '../../bin/watchdog.js')
  const watchdog = spawn(process.execPath, [script], {
    ...apart,
    env: {} as NodeJS.ProcessEnv,
    stdio: ['pipe', 'ignore', 'ignore'],
  })
  const swept = new Promise((resolve) => watchdog.once('exit', resolve).once('error', resolve))
  const orders = { processes: [{ pid: child.pid, signal: 'SIGTERM' }], removeFirst: [], removeLast: [] }
  watchdog.stdin?.on('error', () => {}).write(`${JSON.stringify(orders)}\n`)
  child.on('error', () => {}).stdin.on('error', () => {})

  let lastWords: string[] = []
  createInterface({ input: child.stderr }).on('line', (text) => {
    const line = redact(text).trim().slice(0, 300)
    log.debug({ line }, 'an upstream wrote to stderr')
    if (line && !line.startsWith('at ')) lastWords = [...lastWords.slice(-7), line]
  })

  return {
    stdin: child.stdin,
    stdout: child.stdout,
    exited,
    async obituary(cause) {
      await Promise.race([closed, setTimeout(200)])
      const status = child.signalCode ?? (child.exitCode === null ? undefined : `code ${child.exitCode}`)
      const fate = status ? `exited with ${status}` : 'does not answer as an MCP server over stdio'
      const said = lastWords.length > 0 ? `. It said: ${lastWords.join(' ')}` : ''
      return new Error(`The command "${command}" ${fate}${said}`, { cause: status ? undefined : cause })
    },
    async stop() {
      child.stdin.end()
      watchdog.stdin?.end()
      await swept
    },
  }
}
