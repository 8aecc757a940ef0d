import { once } from 'node:events'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'

/** What becomes of bytes on their way back to the caller: passed on, lost with their connection, or late. */
export type Fate = 'pass' | 'drop' | { delayMs: number }

export interface TcpProxy {
  port: number
  /** Asked about each piece of an answer, with the last piece of its request. */
  fate(request: Buffer | string): Fate
  /** Ends every connection. */
  cut(): void
  /** While it is false, new connections are ended at once. */
  isUp: boolean
  stop(): Promise<void>
}

/** A load balancer on loopback. It gives each connection to the next of `ports`, or the one after if that refuses. */
export async function startTcpProxy(ports: readonly number[]): Promise<TcpProxy> {
  const callers = new Set<Socket>()
  let next = 0

  function join(caller: Socket, place: number, triesLeft: number): void {
    const server = connect({ host: '127.0.0.1', port: ports[place % ports.length] as number, noDelay: true })
    const refused = (): unknown => (triesLeft > 0 ? join(caller, place + 1, triesLeft - 1) : caller.destroy())
    server.once('error', refused).once('connect', () => {
      let request: Buffer = Buffer.alloc(0)
      server.off('error', refused).on('error', () => {})
      server.on('close', () => caller.end())
      if (caller.destroyed) server.destroy()
      caller.on('close', () => server.destroy())
      caller.on('data', (bytes) => {
        request = bytes
        server.write(bytes)
      })
      server.on('data', (bytes) => {
        const fate = proxy.fate(request)
        if (fate === 'pass') return caller.write(bytes)
        if (fate === 'drop') return caller.destroy()
        server.pause()
        return setTimeout(() => caller.write(bytes, () => server.resume()), fate.delayMs)
      })
    })
  }

  const listener = createServer({ noDelay: true }, (caller) => {
    callers.add(caller.on('error', () => {}).on('close', () => callers.delete(caller)))
    if (proxy.isUp) join(caller, next++, ports.length - 1)
    else caller.destroy()
  })
  await once(listener.listen(0, '127.0.0.1'), 'listening')
  const proxy: TcpProxy = {
    port: (listener.address() as AddressInfo).port,
    fate: () => 'pass',
    isUp: true,
    cut() {
      for (const caller of callers) caller.destroy()
    },
    async stop() {
      proxy.cut()
      await once(listener.close(), 'close')
    },
  }
  return proxy
}
