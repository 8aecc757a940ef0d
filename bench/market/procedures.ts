import assert from 'node:assert/strict'
import type { AnyTRPCProcedure, inferRouterInputs, inferRouterOutputs } from '@trpc/server'
import superjson from 'superjson'
import { type AppRouter, appRouter } from '../../server/router.ts'
import type { Account } from './accounts.ts'
import type { Browser } from './browser.ts'
import type { Case } from './timing.ts'

export type Inputs = inferRouterInputs<AppRouter>
export type Outputs = inferRouterOutputs<AppRouter>

/** How one procedure is timed. Neither making its input nor checking its answer is. */
export interface Trial<Input = unknown, Output = unknown>
  extends Pick<Case, 'isPublic' | 'isSearch' | 'waitsFor'> {
  /** Tells several trials of one procedure apart. */
  kind?: string
  /** Calls in place of the account. */
  browser?: Browser
  input?(account: Account, turn: number): Input | Promise<Input>
  /** Gives something truthy if the answer is right. It also undoes what would stop the next turn. */
  check(answer: Output, account: Account, input: Input): unknown
}

type OneOrMore<Item> = Item | Item[]

/** A trial for each procedure of some routers. */
export type Trials<Routers extends keyof Inputs> = {
  [Router in Routers]: {
    [Name in keyof Inputs[Router] & keyof Outputs[Router]]: OneOrMore<
      Trial<Inputs[Router][Name], Outputs[Router][Name]>
    >
  }
}

/** A subscription is timed to its first value, and checked as text. */
function call(browser: Browser, path: string, { _def }: AnyTRPCProcedure, input: unknown): Promise<unknown> {
  if (_def.type !== 'subscription') return browser.trpc[_def.type](path, input)
  const query = new URLSearchParams({ input: superjson.stringify(input) })
  return browser.readUntil(`/api/trpc/${path}?${query}`, /data: {"json".*\n/)
}

/** Walks the root router, and throws at a procedure that has no trial. */
export function procedureCases(trials: Trials<keyof Inputs>): Case[] {
  const procedures = appRouter._def.procedures as unknown as Record<string, AnyTRPCProcedure>
  return Object.entries(procedures).flatMap(([path, procedure]) => {
    const [router = '', name = ''] = path.split('.')
    const own = (trials as Record<string, Record<string, OneOrMore<Trial>>>)[router]?.[name]
    assert.ok(own, `The procedure ${path} has no trial in bench/market/.`)
    return [own].flat().map(
      (trial): Case => ({
        ...trial,
        name: trial.kind ? `${path}, ${trial.kind}` : path,
        async run({ number, account, browser, timed }) {
          const input = await trial.input?.(account, number)
          const answer = await timed(() => call(trial.browser ?? browser, path, procedure, input))
          if (!(await trial.check(answer, account, input)))
            assert.fail(superjson.stringify({ input, answer }).slice(0, 1000))
        },
      }),
    )
  })
}
