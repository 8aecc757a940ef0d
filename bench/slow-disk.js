// Preloaded into a node, this makes each synced write of its log take 5 ms longer, as on a network disk.
import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'

const syncMs = 5
const { openSync, write, writeSync } = fs
const synced = new Set()

fs.openSync = (path, flags, mode) => {
  const file = openSync(path, flags, mode)
  if (typeof flags === 'number' && flags & fs.constants.O_DSYNC) synced.add(file)
  return file
}
fs.writeSync = (file, ...rest) => {
  if (synced.has(file)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, syncMs)
  return writeSync(file, ...rest)
}
fs.write = Object.defineProperties(
  (file, ...rest) => (synced.has(file) ? setTimeout(write, syncMs, file, ...rest) : write(file, ...rest)),
  // `promisify` reads the names of the callback's arguments from the function.
  Object.getOwnPropertyDescriptors(write),
)
syncBuiltinESMExports()
