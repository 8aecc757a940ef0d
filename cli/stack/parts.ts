import { join } from 'node:path'
import pg from 'pg'
import { programAt } from '../../sdk/system/program.ts'
import type { Part } from './supervisor.ts'

type Environment = Record<string, string>

export function loopback(port: number): string {
  return `http://127.0.0.1:${port}`
}

export async function answers(url: string): Promise<boolean> {
  const response = await fetch(url, { signal: AbortSignal.timeout(60_000) })
  await response.arrayBuffer()
  return response.ok
}

function program(path: string, ...args: string[]): Pick<Part, 'command' | 'args'> {
  const { execArgv, file } = programAt(import.meta.url, path)
  return { command: process.execPath, args: [...execArgv, file, ...args] }
}

export function relayPart(folder: string, port: number): Part {
  return {
    name: 'relay',
    ...program('./relay-main', `--port=${port}`, `--data=${join(folder, 'relay')}`),
    isReady: () => answers(loopback(port)),
  }
}

export function nodePart(folder: string, port: number): Part {
  return {
    name: 'node',
    ...program('./node-main', folder, String(port)),
    isReady: () => answers(`${loopback(port)}/live`),
  }
}

/** Ready once the index has reached the block that was the chain's head when it started. */
export function workerPart(env: Environment, head: () => Promise<bigint>): Part {
  let target = 0n
  return {
    name: 'worker',
    ...program('../main', 'worker'),
    env,
    async prepare() {
      target = await head()
    },
    async isReady() {
      const client = new pg.Client(env.DATABASE_URL)
      await client.on('error', () => {}).connect()
      try {
        const { rows } = await client.query('SELECT coalesce(max(number), -1) AS number FROM "Checkpoint"')
        return BigInt(rows[0].number) >= target
      } finally {
        await client.end()
      }
    },
  }
}

export function hostPart(env: Environment, folder: string, port: number): Part {
  return {
    name: 'host',
    ...program('../main', 'host'),
    env: {
      ...env,
      FAREBOX_HOST_DATA: join(folder, 'host'),
      FAREBOX_HOST_PORT: String(port),
      FAREBOX_HOST_ADDRESS: '127.0.0.1',
    },
    isReady: () => answers(`${loopback(port)}/live`),
  }
}

export function webPart(env: Environment, port: number, isDev: boolean): Part {
  return {
    name: 'web',
    ...program('../main', 'web', ...(isDev ? ['--dev'] : [])),
    env: { ...env, FAREBOX_WEB_PORT: String(port), FAREBOX_WEB_ADDRESS: '127.0.0.1' },
    isReady: () => answers(`${loopback(port)}/api/market`),
  }
}
