import { runUp, type UpOptions } from '../test/stack.ts'

/** Seconds from `npm start` until the stack is ready, and the offset that it took. It is checked, then stopped. */
export async function timeNpmStart(options: UpOptions): Promise<{ seconds: number; portOffset: number }> {
  const start = performance.now()
  const up = await runUp({ ...options, command: ['npm', 'start', '--'] })
  const seconds = (performance.now() - start) / 1000
  try {
    const page = await (await fetch(up.file.web)).text()
    if (!page.includes('wordcount')) throw new Error('The stack was ready with no tools in its catalogue.')
  } finally {
    await up.stop()
  }
  return { seconds, portOffset: up.portOffset }
}
