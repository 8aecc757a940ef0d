import { closeSync, constants, fdatasyncSync, openSync, readFileSync, write, writeSync } from 'node:fs'
import { promisify } from 'node:util'
import { crc32 } from 'node:zlib'

const writeAsync = promisify(write)

const capacity = 4 * 1024 * 1024
export const epochBytes = 8
/** The epoch, then the payload's length and its CRC-32. */
const headerBytes = epochBytes + 8

/** A place between two frames. */
export interface Position {
  epoch: Buffer
  offset: number
}

/**
 * A fixed-size file of checksummed frames. Overwriting blocks that already exist takes one disk sync, where
 * a B-tree commit takes two and an append must also sync the file's size.
 *
 * Each pass over the file has a random epoch, so neither an earlier pass's frames nor a buyer's text inside
 * a payload can pass for a frame of this one.
 */
export class WriteAheadLog {
  readonly #file: number
  #epoch: Buffer = Buffer.alloc(epochBytes)
  /** Nothing fits until `restart` has named an epoch. */
  #offset = capacity

  private constructor(file: number) {
    this.#file = file
  }

  /** Opens the log, and reads what follows `from`. Without one the store is new, and so is the file. */
  static open(path: string, from: Position | undefined): { log: WriteAheadLog; payloads: string[] } {
    const payloads = from ? readFrames(readFileSync(path), from) : []
    // Windows has no O_DSYNC; there, `append` syncs by hand.
    const file = openSync(path, constants.O_RDWR | constants.O_CREAT | (constants.O_DSYNC ?? 0), 0o600)
    // Small writes keep the page cache in small pieces, so a later sync has little to flush.
    if (!from) zeroFill(path)
    return { log: new WriteAheadLog(file), payloads }
  }

  /** Starts over. Everything appended so far must be durable elsewhere, along with `epoch`. */
  restart(epoch: Buffer): void {
    this.#epoch = epoch
    this.#offset = 0
  }

  get end(): Position {
    return { epoch: this.#epoch, offset: this.#offset }
  }

  get isNearlyFull(): boolean {
    return this.#offset > capacity * 0.75
  }

  hasRoomFor(bytes: number): boolean {
    return this.#offset + headerBytes + bytes <= capacity
  }

  /**
   * Makes `payload`, which is this many bytes of UTF-8, durable. One append at a time.
   *
   * @param inline Block instead of using a thread, which is quicker when nothing else is waiting to run.
   */
  async append(payload: string, bytes: number, inline: boolean): Promise<void> {
    const frame = Buffer.allocUnsafe(headerBytes + bytes)
    frame.set(this.#epoch)
    frame.writeUInt32LE(frame.write(payload, headerBytes), epochBytes)
    frame.writeUInt32LE(crc32(frame.subarray(headerBytes)), epochBytes + 4)
    const written = inline
      ? writeSync(this.#file, frame, 0, frame.length, this.#offset)
      : (await writeAsync(this.#file, frame, 0, frame.length, this.#offset)).bytesWritten
    if (written < frame.length) throw new Error('The disk took only part of a write.')
    if (!constants.O_DSYNC) fdatasyncSync(this.#file)
    this.#offset += frame.length
  }

  close(): void {
    closeSync(this.#file)
  }
}

function zeroFill(path: string): void {
  const file = openSync(path, 'r+')
  const page = Buffer.alloc(4096)
  for (let offset = 0; offset < capacity; offset += page.length) writeSync(file, page, 0, page.length, offset)
  fdatasyncSync(file)
  closeSync(file)
}

function readFrames(bytes: Buffer, { epoch, offset: first }: Position): string[] {
  if (bytes.length !== capacity) throw new Error('its log has the wrong size')
  const payloads: string[] = []
  let offset = 0
  while (offset + headerBytes <= capacity && epoch.equals(bytes.subarray(offset, offset + epochBytes))) {
    const end = offset + headerBytes + bytes.readUInt32LE(offset + epochBytes)
    const payload = bytes.subarray(offset + headerBytes, end)
    if (crc32(payload) !== bytes.readUInt32LE(offset + epochBytes + 4)) break
    if (offset >= first) payloads.push(payload.toString())
    offset = end
  }
  // A crash can tear only the last frame, which nobody was told was durable. A frame after it is damage.
  if (bytes.includes(epoch, offset + 1)) throw new Error(`its log is damaged at byte ${offset}`)
  return payloads
}
