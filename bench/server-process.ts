import { fork } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'

export interface Usage {
  cpuMicroseconds: number
  residentBytes: number
}

export interface ServerProcess {
  url: string
  usage(): Promise<Usage>
  stop(): Promise<void>
}

const probe = fileURLToPath(new URL('usage-probe.cjs', import.meta.url))

/** Runs a server in its own process. It is ready when it prints its loopback URL. */
export async function startServer(
  script: URL,
  args: string[] = [],
  env: Record<string, string> = {},
): Promise<ServerProcess> {
  const execArgv = ['--require', probe, ...(script.pathname.endsWith('.ts') ? ['--import', 'tsx'] : [])]
  if (process.env.FAREBOX_PROFILE)
    execArgv.push('--cpu-prof', `--cpu-prof-dir=${process.env.FAREBOX_PROFILE}`)
  const child = fork(script, args, {
    execArgv,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
  })
  const exited = once(child, 'exit')
  const url = await new Promise<string>((resolve, reject) => {
    createInterface(child.stdout as NodeJS.ReadableStream).on('line', (line) => {
      const [found] = /http:\/\/127\.0\.0\.1:\d+/.exec(line) ?? []
      if (found) resolve(found)
    })
    void exited.then(() => reject(new Error(`${script.pathname} stopped before it was ready.`)))
  })
  return {
    url,
    async usage() {
      child.send('usage')
      const [usage] = await once(child, 'message')
      return usage as Usage
    },
    async stop() {
      child.kill()
      await exited
    },
  }
}
