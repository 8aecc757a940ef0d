import * as z from 'zod'
import { defaultMostRevocations } from '../sdk/authority/revocations.ts'
import * as Amount from '../sdk/protocol/Amount.ts'

const megabytes = 1024 * 1024
const seconds = z.number().positive().max(2_000_000)
const count = z.int().positive()

/** Dollars as a person types them, or a bigint in the asset's smallest unit. */
const dollars = z.union([z.bigint(), z.string(), z.number()]).transform((value, context) => {
  try {
    return typeof value === 'bigint' ? value : Amount.parse(String(value))
  } catch (error) {
    context.addIssue((error as Amount.InvalidAmountError).message)
    return z.NEVER
  }
})

/** Every limit and timer of a node. `docs/node.md` and `docs/limits.md` say what each is for. */
export const settingsSchema = z
  .strictObject({
    settleMarginSeconds: seconds.default(1800),
    idleSettleSeconds: seconds.default(600),
    requestedSettleSeconds: seconds.default(30),
    settleWaitSeconds: seconds.default(20),
    feeBumpSeconds: seconds.default(20),
    keepClosedSeconds: seconds.default(86_400),
    finalityBlocks: count.default(64),
    /** Left out, it is 0.25 on the local chain and 2 elsewhere. */
    pollSeconds: seconds.optional(),
    /** Left out, it is 0 on the local chain, whose gas is free, and $4,000 elsewhere. */
    etherPrice: dollars.optional(),
    smallSettlementsPerPayerHour: count.default(30),
    smallSettlementsPerHour: count.default(600),
    creditPerPayer: dollars.prefault('5'),
    creditPerNode: dollars.prefault('50'),
    unpaidRunsPerPayerHour: count.default(3),
    unpaidRunsPerHour: count.default(60),
    toolTimeoutSeconds: seconds.default(300),
    drainSeconds: seconds.default(30),
    replicaLeaseSeconds: seconds.default(10),
    maxBodyBytes: count.default(16 * megabytes),
    maxResultBytes: count.default(16 * megabytes),
    maxNesting: count.default(128),
    maxWaitingCalls: count.default(64),
    maxFreeCalls: count.default(1024),
    maxRevocations: count.default(defaultMostRevocations),
    requestSeconds: seconds.default(120),
    freeFailuresPerMinute: count.default(1200),
    /** Where revocations are looked up. Left out, they are the deployment's. */
    relays: z.union([z.literal('none'), z.array(z.string())]).optional(),
    /** Left out, all relays but one must answer. */
    relayQuorum: count.optional(),
    relayTimeoutSeconds: seconds.default(4),
    actionSkewSeconds: seconds.default(120),
    auditBytes: count.default(1024 * megabytes),
    auditDays: z.number().positive().default(90),
    /** Names beside loopback and the services' endpoints under which the node may be reached. */
    hosts: z.array(z.string()).default([]),
    /** Web origins beside loopback that may call a node whose endpoints are all on loopback. */
    origins: z.array(z.string()).default([]),
  })
  .refine((settings) => settings.toolTimeoutSeconds < settings.settleMarginSeconds, {
    path: ['toolTimeoutSeconds'],
    message: 'must be less than settleMarginSeconds, or a call could outlast its session',
  })

export type Settings = z.output<typeof settingsSchema>
export type SettingsInput = z.input<typeof settingsSchema>
