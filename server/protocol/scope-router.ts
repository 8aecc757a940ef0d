import * as z from 'zod'
import * as McpScope from '../../sdk/protocol/McpScope.ts'
import * as Scope from '../../sdk/protocol/Scope.ts'
import { refusing, router } from '../trpc.ts'

const longest = 4096
const text = z.string().trim().max(longest)

export const scopeRouter = router({
  parse: refusing.input(z.object({ scope: text })).query(({ input }) => {
    const scope = Scope.parse(input.scope)
    return { ...scope, canonical: Scope.format(scope) }
  }),
  /** Whether `exercised` is a sub-scope of `granted`. */
  admits: refusing
    .input(z.object({ granted: text, exercised: text }))
    .query(({ input }) => Scope.admits(Scope.parse(input.granted), Scope.parse(input.exercised))),
  /** The scope that grants a server, a tool or a number of calls. */
  grant: refusing
    .input(
      z.object({ server: text, tool: z.string().max(longest), maxInvocations: z.int().positive() }).partial(),
    )
    .query(({ input }) => McpScope.grant(input)),
  /** Those of the granted scopes that would allow a call. */
  covering: refusing
    .input(z.object({ scopes: z.array(text).max(200), server: text, tool: z.string().max(longest) }))
    .query(({ input: { scopes, server, tool } }) =>
      McpScope.covering(
        scopes.map((scope) => Scope.parse(scope)),
        server,
        tool,
      ).map(Scope.format),
    ),
})
