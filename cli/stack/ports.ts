import { randomInt } from 'node:crypto'
import { createServer } from 'node:net'

const basePorts = { web: 3000, relay: 7447, chain: 8545, node: 8546, host: 8547, database: 8548 }

export type Ports = typeof basePorts

export function portsAt(offset: number): Ports {
  return Object.fromEntries(Object.entries(basePorts).map(([part, port]) => [part, port + offset])) as Ports
}

export async function assertFree(ports: Partial<Ports>): Promise<void> {
  for (const [part, port] of Object.entries(ports)) {
    if (port !== undefined && !(await isFree(port))) {
      throw new Error(
        `Port ${port}, for the ${part}, is in use. Stop what holds it, or move every port with --port-offset (for example: npm start -- --port-offset ${await freeOffset(100, 10)}).`,
      )
    }
  }
}

/** An offset at which every port is free now. By default its ports lie below those that the system hands out. */
export async function freeOffset(from = randomInt(7000, 24_000), step = 7): Promise<number> {
  for (let offset = from; ; offset += step) {
    if ((await Promise.all(Object.values(portsAt(offset)).map(isFree))).every(Boolean)) return offset
  }
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const server = createServer()
    server.once('error', (error: NodeJS.ErrnoException) =>
      error.code === 'EADDRINUSE' ? resolve(false) : reject(error),
    )
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)))
  })
}
