import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { expect, vi } from 'vitest'

/** A reader's shell, whose folder and exported variables last from one command to the next. */
export function openTerminal(folder: string, env: Record<string, string>) {
  const state = join(folder, '.shell')
  const keep = `{ export -p; printf 'cd %q' "$PWD"; } > "$STATE"`
  const servers: (() => Promise<void>)[] = []

  function start(script: string) {
    const lines = ['exec 2>&1', '[ -f "$STATE" ] && . "$STATE"', 'set -eo pipefail', script]
    const child = spawn('bash', ['-c', lines.join('\n')], {
      cwd: folder,
      env: { ...env, STATE: state },
      stdio: ['ignore', 'pipe', 'inherit'],
      detached: true,
    })
    const run = { output: '', code: undefined as unknown }
    child.stdout.setEncoding('utf8').on('data', (chunk) => (run.output += chunk))
    const ended = once(child, 'close').then(([code]) => (run.code = code))
    async function interrupt() {
      if (run.code === undefined && child.pid) process.kill(-child.pid, 'SIGINT')
      await ended
    }
    servers.push(interrupt)
    return { run, ended }
  }

  return {
    async run(script: string) {
      const { run, ended } = start(`${script}\n${keep}`)
      await ended
      return run
    },

    /** Leaves a command running, once it has printed this. */
    async serve(script: string, ready: RegExp) {
      const { run } = start(script)
      const isOver = () => run.code !== undefined || ready.test(run.output)
      await vi.waitUntil(isOver, { timeout: 60_000 }).catch(() => {})
      expect(run).toEqual({ code: undefined, output: expect.stringMatching(ready) })
    },

    /** Ctrl-C, for all that is running. */
    stop: () => Promise.all(servers.splice(0).map((interrupt) => interrupt())),
  }
}
