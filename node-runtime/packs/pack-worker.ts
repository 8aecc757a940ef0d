import workerpool from 'workerpool'
import * as csv from './jobs/csv.ts'
import * as diff from './jobs/diff.ts'
import * as json from './jobs/json.ts'
import * as markdown from './jobs/markdown.ts'
import * as time from './jobs/time.ts'

const jobs = { ...csv, ...diff, ...json, ...markdown, ...time }

export type Jobs = typeof jobs

/** A job throws only about its input, so the message is the buyer's to read. */
export type Outcome = { text: string } | { refusal: string }

workerpool.worker({
  run(name: keyof Jobs, args: never): Outcome {
    try {
      return { text: jobs[name](args) }
    } catch (error) {
      return { refusal: (error as Error).message.slice(0, 300) }
    }
  },
})
