import { expect, test } from 'vitest'
import { temporaryHome } from '../test/buyer.ts'
import { runCampaign } from './campaign.ts'

// The full disk is a limit that util-linux's prlimit sets. It runs the build: `npm run build` makes that.
test.runIf(process.platform === 'linux')(
  'through one fault of each kind, no call is served unpaid or paid twice, and no voucher is lost',
  async () => {
    const plan = { seed: 'test', calls: 1000, faults: 15, buyers: 6, minutes: 5, pauseMs: 80 }
    const outcome = await runCampaign({ ...plan, folder: temporaryHome() })
    expect(outcome).toMatchObject({
      servedUnpaid: 0,
      paidTwice: 0,
      vouchersLost: 0,
      ranTwice: 0,
      findings: [],
    })
    expect(Object.values(outcome.faults)).toEqual(Array(15).fill(1))
    expect(outcome.calls).toBeGreaterThanOrEqual(plan.calls)
    for (const kind of ['buyer', 'bridge', 'agent']) expect(outcome.callsBy[kind]).toBeGreaterThan(0)
  },
  600_000,
)
