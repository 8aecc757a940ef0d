import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { packageRoot } from '../cli/stack/package-root.ts'
import { freeOffset } from '../cli/stack/ports.ts'
import { readStackFile, type StackFile } from '../cli/stack/stack-file.ts'

export interface RunningUp {
  file: StackFile
  data: string
  portOffset: number
  process: ChildProcess
  /** All that it has printed so far. */
  output(): string
  /** As Ctrl-C does. It removes the data folder, unless that was given. */
  stop(): Promise<void>
}

export interface UpOptions {
  data?: string
  portOffset?: number
  env?: Record<string, string>
  /** What stands for `farebox up`, by default this checkout's build. */
  command?: [string, ...string[]]
  cwd?: string
}

/** Runs the built `farebox up` (`npm run build` makes it) until it is ready. It rejects with the output if that fails. */
export async function runUp(options: UpOptions = {}): Promise<RunningUp> {
  const data = options.data ?? (await mkdtemp(join(tmpdir(), 'farebox-stack-')))
  const portOffset = options.portOffset ?? (await freeOffset())
  const [command, ...args] = options.command ?? [process.execPath, join(packageRoot, 'bin/farebox.js'), 'up']
  const earlier = await readStackFile(data)
  const child = spawn(command, [...args, '--data', data, '--port-offset', String(portOffset)], {
    cwd: options.cwd,
    env: { ...process.env, DATABASE_URL: '', ...options.env },
    stdio: ['ignore', 'pipe', 'pipe'],
  })
  let output = ''
  let hasEnded = false
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk))
  const ended = once(child, 'close').then(() => (hasEnded = true))
  async function stop(): Promise<void> {
    child.kill('SIGINT')
    await ended
    if (!options.data) await rm(data, { recursive: true, force: true })
  }
  while (!hasEnded) {
    const file = await readStackFile(data)
    if (file && file.pids.up !== earlier?.pids.up)
      return { file, data, portOffset, process: child, output: () => output, stop }
    await sleep(25)
  }
  await stop()
  throw new Error(`farebox up ended with code ${child.exitCode}:\n${output}`)
}
