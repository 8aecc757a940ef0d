import type { Service } from '../generated/client.ts'

export interface Problem {
  /** `hidden`: not in the catalogue. `down`: shown, but not offered to agents. `note`: a blemish. */
  effect: 'hidden' | 'down' | 'note'
  message: string
}

/** Why a listing is missing or unhealthy, worst first, in words that tell its seller what to do. */
export function problemsOf(service: Service, operator: { active: boolean }): Problem[] {
  const { active, probedAt, probeProblem, toolCount, toolsProblem, descriptorProblem } = service
  const checks: [effect: Problem['effect'], applies: unknown, message: string][] = [
    ['hidden', !active, 'Its operator has paused it. It returns when the listing is made active again.'],
    [
      'hidden',
      !operator.active,
      'Its operator has less than the minimum stake. It returns once they stake enough.',
    ],
    ['down', active && operator.active && !probedAt, 'It is new, and its endpoint is about to be checked.'],
    [
      'down',
      probeProblem,
      `Its endpoint did not answer tools/list: ${probeProblem}. It is tried again every few minutes.`,
    ],
    ['down', service.live && toolCount === 0, 'Its endpoint lists no tools, so there is nothing to call.'],
    ['note', toolsProblem, `${toolsProblem}`],
    ['note', descriptorProblem, `Its descriptor was not used: ${descriptorProblem}.`],
  ]
  return checks.flatMap(([effect, applies, message]) => (applies ? [{ effect, message }] : []))
}
