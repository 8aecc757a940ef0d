import { expect, test } from 'vitest'
import root from '../package.json' with { type: 'json' }
import sdk from './package.json' with { type: 'json' }

test('the SDK declares its packages at the versions that are tested', () => {
  expect(sdk.version).toBe(root.version)
  expect({ ...root.dependencies, ...root.devDependencies }).toMatchObject(sdk.dependencies)
})
