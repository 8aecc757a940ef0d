import { parentPort, workerData } from 'node:worker_threads'
import * as Voucher from '../../sdk/protocol/Voucher.ts'
import { loadNativeCrypto } from '../../sdk/system/native-crypto.ts'

const vouchers = Voucher.scheme(workerData as Voucher.Domain, await loadNativeCrypto())
parentPort?.on('message', (batch: Voucher.Signed[]) => parentPort?.postMessage(batch.map(vouchers.recover)))
parentPort?.postMessage('ready')
