import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'

/** The built command line. */
export const bin = fileURLToPath(new URL('../bin/farebox.js', import.meta.url))

const probe = fileURLToPath(new URL('exit-probe.cjs', import.meta.url))

export interface Run {
  /** Standard output, then standard error. */
  output: string
  ms: number
  cpuMs: number
  peakMegabytes: number
}

/** Runs Node to its end, with nothing on its input and no variables but these. */
export async function runNode(args: string[], cwd: string, env: Record<string, string>): Promise<Run> {
  const start = performance.now()
  const child = spawn(process.execPath, ['--require', probe, ...args], {
    cwd,
    env: env as NodeJS.ProcessEnv,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
  })
  const read = (fd: 1 | 2 | 3): Promise<string> => text(child.stdio[fd] as NodeJS.ReadableStream)
  const [output, errors, usage] = await Promise.all([read(1), read(2), read(3), once(child, 'exit')])
  const ms = performance.now() - start
  const { userCPUTime, systemCPUTime, maxRSS }: NodeJS.ResourceUsage = JSON.parse(usage)
  return {
    output: output + errors,
    ms,
    cpuMs: (userCPUTime + systemCPUTime) / 1000,
    peakMegabytes: maxRSS / 1024,
  }
}
