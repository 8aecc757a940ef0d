import { BaseSequencer, type TestSpecification } from 'vitest/node'

/** Short files that run for long, which vitest, going by size on a first run, would leave to the end. */
const slow =
  /(?:stack|production|campaign|single-file|settler|several-processes|invariants|manual\/examples)\.test\.ts$/

export class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification) => (slow.test(moduleId) ? 0 : 1)
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b))
  }
}
