import { mkdtemp } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Command } from 'commander'
import { example, stackOption } from '../options.ts'

export function registerDemo(program: Command): void {
  const command = program
    .command('demo')
    .description('Pay for three tool calls and show who got what, on the running stack or a throw-away one.')
    .addOption(stackOption)
    .action(async ({ data }: { data: string }) => {
      const [{ runDemo }, { readStackFile }, { answers }] = await Promise.all([
        import('../demo.ts'),
        import('../stack/stack-file.ts'),
        import('../stack/parts.ts'),
      ])
      const running = await readStackFile(data)
      // A power cut leaves the file behind.
      if (running && (await answers(`${running.node.url}/live`).catch(() => false))) {
        console.log(`Using the stack at ${running.web}.`)
        await runDemo(running)
        console.log(`The settlement and the rating show at ${running.web}/services/1`)
      } else {
        console.log(`No stack is running on ${data}, so the demo starts its own…`)
        const [{ startStack }, { freeOffset }] = await Promise.all([
          import('../stack/stack.ts'),
          import('../stack/ports.ts'),
        ])
        const stack = await startStack({
          data: await mkdtemp(join(tmpdir(), 'farebox-demo-')),
          isThrowAway: true,
          portOffset: await freeOffset(),
          say: (line) => console.log(`  ${line}`),
        })
        await runDemo(stack.file).finally(stack.stop)
      }
    })
  example(command, 'farebox demo --data ~/farebox')
}
