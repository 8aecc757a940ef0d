import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, mkdirSync, openSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { noteProcesses } from './leftovers.ts'
import { startWatchdog } from './watchdog.ts'

/** A program that the stack keeps running. */
export interface Part {
  name: string
  command: string
  args: string[]
  env?: Record<string, string | undefined>
  cwd?: string
  user?: { uid: number; gid: number }
  /** Passed on as descriptor 3. */
  descriptor?: number
  stopSignal?: NodeJS.Signals
  /** Runs before each start. */
  prepare?(): Promise<void>
  /** Asked until it is true; a throw counts as "not yet". */
  isReady(): Promise<boolean>
}

export interface Options {
  logs: string
  /** A file that is kept fresh while any part may be running, and removed afterwards. */
  lock?: string
  /** The longest wait before a part that keeps dying is started again; 10 seconds by default. */
  longestPauseMs?: number
  onDied?(name: string, how: string): void
  onRestarted?(name: string): void
}

const startLimitMs = 180_000
const stopLimitMs = 15_000
const largestLog = 20_000_000

/** Starts parts, restarts those that die, and leaves none behind, even when this process is killed. */
export class Supervisor {
  private readonly running = new Map<Part, ChildProcess>()
  private readonly removeFirst: string[] = []
  private readonly removeLast: string[] = []
  private readonly watchdog = startWatchdog()
  private readonly order: Part[] = []
  private stopping: Promise<void> | undefined

  constructor(private readonly options: Options) {
    mkdirSync(options.logs, { recursive: true })
    this.brief()
  }

  /** Resolves when the part answers. If it can't start, rejects with the end of its log. */
  async start(part: Part): Promise<void> {
    this.order.unshift(part)
    const child = await this.launch(part)
    void this.keep(part, child)
  }

  get isStopping(): boolean {
    return this.stopping !== undefined
  }

  get pids(): Record<string, number> {
    return Object.fromEntries([...this.running].map(([part, child]) => [part.name, child.pid as number]))
  }

  /** Has a path removed as soon as the stack goes down, or only once its parts have ended. */
  removeOnExit(path: string, when: 'first' | 'last'): void {
    ;(when === 'first' ? this.removeFirst : this.removeLast).push(path)
    this.brief()
  }

  /** Stops parts in the reverse of their order, so that each drains while what it needs is still there. */
  stop(): Promise<void> {
    this.stopping ??= (async () => {
      for (const path of this.removeFirst) rmSync(path, { force: true })
      for (const part of this.order) {
        const child = this.running.get(part)
        if (!child) continue
        const force = setTimeout(() => child.kill('SIGKILL'), stopLimitMs)
        child.kill(part.stopSignal)
        await once(child, 'exit')
        clearTimeout(force)
      }
      await this.watchdog.release()
    })()
    return this.stopping
  }

  private async keep(part: Part, first: ChildProcess): Promise<void> {
    let child: ChildProcess | undefined = first
    let delay = 100
    while (!this.stopping) {
      const since = Date.now()
      if (child && !ending(child)) await once(child, 'exit')
      if (this.stopping) return
      if (child) this.options.onDied?.(part.name, `${ending(child)}; see ${this.logOf(part)}`)
      delay = Date.now() - since > 10_000 ? 100 : Math.min(delay * 2, this.options.longestPauseMs ?? 10_000)
      await sleep(delay, undefined, { ref: false })
      child = await this.launch(part).catch((error: Error) => {
        if (!this.stopping) this.options.onDied?.(part.name, error.message)
        return undefined
      })
      if (child && !this.stopping) this.options.onRestarted?.(part.name)
    }
  }

  private async launch(part: Part): Promise<ChildProcess> {
    await part.prepare?.()
    if (this.stopping) throw new Error('The stack is stopping.')
    const log = this.logOf(part)
    if ((statSync(log, { throwIfNoEntry: false })?.size ?? 0) > largestLog) renameSync(log, `${log}.old`)
    const output = openSync(log, 'a', 0o600)
    const logStart = statSync(log).size
    const child = spawn(part.command, part.args, {
      cwd: part.cwd,
      env: { ...process.env, ...part.env },
      ...part.user,
      // In a group of its own, it gets no Ctrl-C from the terminal and can be stopped in its turn.
      detached: true,
      stdio: ['ignore', output, output, ...(part.descriptor === undefined ? [] : [part.descriptor])],
    })
    closeSync(output)
    if (child.pid === undefined) {
      const [error] = await once(child, 'error')
      throw new Error(`The ${part.name} could not start: ${error.message}`)
    }
    this.running.set(part, child)
    this.brief()
    child.once('exit', () => {
      killGroup(child)
      this.running.delete(part)
      this.brief()
    })

    const deadline = Date.now() + startLimitMs
    while (!ending(child) && Date.now() < deadline) {
      if (await part.isReady().catch(() => false)) return child
      await sleep(50)
    }
    const cause = ending(child) ?? 'no answer in time'
    child.kill('SIGKILL')
    const tail = readFileSync(log).subarray(logStart).toString().trimEnd().split('\n').slice(-15).join('\n')
    throw new Error(`The ${part.name} could not start (${cause}). The end of ${log}:\n${tail}`)
  }

  private logOf(part: Part): string {
    return join(this.options.logs, `${part.name.replaceAll(' ', '-')}.log`)
  }

  private brief(): void {
    const { removeFirst, removeLast, options } = this
    const processes = [...this.running].map(([part, { pid }]) => ({
      pid: pid as number,
      signal: part.stopSignal ?? 'SIGTERM',
    }))
    noteProcesses(options.logs, processes)
    this.watchdog.brief({ processes, removeFirst, removeLast, lock: options.lock })
  }
}

function ending({ exitCode, signalCode }: ChildProcess): string | undefined {
  return signalCode ?? (exitCode === null ? undefined : `exit code ${exitCode}`)
}

/** What a part has spawned must not outlive it, or it could hold the port that the restart needs. */
function killGroup({ pid }: ChildProcess): void {
  try {
    if (pid) process.kill(-pid, 'SIGKILL')
  } catch {
    // The group is empty.
  }
}
