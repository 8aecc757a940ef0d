import { availableParallelism } from 'node:os'
import { Worker } from 'node:worker_threads'
import type { Address } from 'viem'
import type { Crypto } from '../../sdk/protocol/Crypto.ts'
import * as Voucher from '../../sdk/protocol/Voucher.ts'
import { programAt } from '../../sdk/system/program.ts'
import type { Logger } from '../log.ts'

type Signer = Address | undefined

interface Batch {
  vouchers: Voucher.Signed[]
  resolvers: ((signer: Signer) => void)[]
}

/** Enough recoveries to be worth a message between threads. */
const batchSize = 8
/** With more than this waiting for the worker, the main thread is the one with time to spare. */
const mostBatchesAway = 4

/**
 * Recovers vouchers' signers, which is half the cost of a paid call. Under load, and with a core to spare, it
 * shares the work with a thread.
 */
export class Recovery {
  readonly #vouchers: Voucher.Scheme
  readonly #domain: Voucher.Domain
  readonly #log: Logger
  #batch: Batch = { vouchers: [], resolvers: [] }
  #isFlushDue = false
  #worker: Worker | undefined
  #isWorkerReady = false
  readonly #away: Batch[] = []

  constructor(domain: Voucher.Domain, crypto: Crypto, log: Logger) {
    this.#vouchers = Voucher.scheme(domain, crypto)
    this.#domain = domain
    this.#log = log
  }

  recover(voucher: Voucher.Signed): Promise<Signer> {
    return new Promise((resolve) => {
      this.#batch.vouchers.push(voucher)
      if (this.#batch.resolvers.push(resolve) === batchSize) return this.#offload(this.#take())
      if (this.#isFlushDue) return
      this.#isFlushDue = true
      setImmediate(() => {
        this.#isFlushDue = false
        this.#recoverHere(this.#take())
      })
    })
  }

  async stop(): Promise<void> {
    await this.#worker?.terminate()
  }

  #take(): Batch {
    const batch = this.#batch
    this.#batch = { vouchers: [], resolvers: [] }
    return batch
  }

  #recoverHere(batch: Batch): void {
    finish(batch, batch.vouchers.map(this.#vouchers.recover))
  }

  #offload(batch: Batch): void {
    if (availableParallelism() > 1) this.#worker ??= this.#startWorker()
    if (this.#isWorkerReady && this.#away.length < mostBatchesAway) {
      this.#away.push(batch)
      this.#worker?.postMessage(batch.vouchers)
    } else this.#recoverHere(batch)
  }

  #startWorker(): Worker {
    const { file, execArgv } = programAt(import.meta.url, './recovery-worker')
    return new Worker(file, {
      execArgv,
      workerData: this.#domain,
      resourceLimits: { maxYoungGenerationSizeMb: 3 },
    })
      .on('message', (message: 'ready' | Signer[]) => {
        if (message === 'ready') this.#isWorkerReady = true
        else finish(this.#away.shift() as Batch, message)
      })
      .on('error', (error) =>
        this.#log.warn({ err: error }, 'the recovery thread failed, so calls will be slower'),
      )
      .on('exit', () => {
        this.#isWorkerReady = false
        for (const batch of this.#away.splice(0)) this.#recoverHere(batch)
      })
  }
}

function finish({ resolvers }: Batch, signers: Signer[]): void {
  for (const [index, resolve] of resolvers.entries()) resolve(signers[index])
}
