import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { test } from 'vitest'
import { packageRoot } from '../cli/stack/package-root.ts'
import { expectStackToWork } from './installed-stack.ts'
import { install, run, scratchFolder } from './project.ts'

const folder = scratchFolder()

test('a git URL builds as it installs, and serves the marketplace and paid calls from its data folder alone', async () => {
  // The working tree as one commit, so that what is tried is what the other tests try.
  const repository = join(folder, 'farebox.git')
  const git = (...args: string[]) =>
    run(packageRoot, 'git', '--git-dir', repository, '--work-tree=.', ...args)
  await run(folder, 'git', 'init', '--bare', repository)
  await git('add', '--all')
  await git(
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@example.com',
    'commit',
    '--no-gpg-sign',
    '-m',
    'Try',
  )

  const project = join(folder, 'project')
  await install(project, `git+${pathToFileURL(repository)}`)
  await expectStackToWork(project)
})
