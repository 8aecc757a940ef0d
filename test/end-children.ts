// Runs before each test file. A file that throws while it sets up never reaches its `afterAll`, and its worker is
// then killed, so a watchdog ends whatever the worker had spawned.
import type { ChildProcess } from 'node:child_process'
import { subscribe } from 'node:diagnostics_channel'
import { type Running, startWatchdog, type Watchdog, watchdogScript } from '../cli/stack/watchdog.ts'

const children = new Set<Running>()
let watchdog: Watchdog | undefined

function brief(): void {
  watchdog ??= startWatchdog()
  watchdog.brief({ processes: [...children], removeFirst: [], removeLast: [] })
}

subscribe('child_process', (message) => {
  const { process: child } = message as { process: ChildProcess }
  child.once('spawn', () => {
    // Another watchdog has orders of its own to finish.
    if (child.spawnargs.includes(watchdogScript)) return
    const running: Running = { pid: child.pid as number, signal: 'SIGTERM' }
    children.add(running)
    brief()
    child.once('exit', () => children.delete(running) && brief())
  })
})
