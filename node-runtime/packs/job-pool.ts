import workerpool from 'workerpool'
import { programAt } from '../../sdk/system/program.ts'
import { type ToolContext, ToolError } from '../tools/tool.ts'
import type { Jobs, Outcome } from './pack-worker.ts'

export interface JobPool {
  /** A tool's `run` that does the named job in another process. */
  run<Name extends keyof Jobs>(
    name: Name,
  ): (args: Parameters<Jobs[Name]>[0], context: ToolContext) => Promise<string>
  close(): Promise<void>
}

/**
 * Every parser has inputs that take it minutes or gigabytes. So jobs run in child processes, started on first use,
 * that hold no secret and are killed when they pass a limit.
 */
export function createJobPool(limitSeconds = 10): JobPool {
  const { file, execArgv } = programAt(import.meta.url, './pack-worker')
  const pool = workerpool.pool(file, {
    workerType: 'process',
    maxWorkers: 4,
    maxQueueSize: 256,
    workerTerminateTimeout: 100,
    forkOpts: { execArgv: [...execArgv, '--max-old-space-size=512'], env: {} },
  })
  return {
    run:
      (name) =>
      async (args, { signal }) => {
        const task = pool.exec('run', [name, args]).timeout(limitSeconds * 1000)
        const cancel = (): void => void task.cancel()
        signal.addEventListener('abort', cancel)
        try {
          const outcome = (await task) as Outcome
          if ('refusal' in outcome) throw new ToolError(outcome.refusal)
          return outcome.text
        } catch (error) {
          if (!(error instanceof workerpool.Promise.TimeoutError)) throw error
          throw new ToolError(`this input needs more than ${limitSeconds} seconds; send a smaller part of it`)
        } finally {
          signal.removeEventListener('abort', cancel)
        }
      },
    close: async () => void (await pool.terminate(true)),
  }
}
