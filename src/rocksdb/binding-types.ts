// The parts of rocksdb-native 3.18.1 that binding.ts uses. The package has no types of its own.

/** Native memory. It, and every buffer passed beside it, must stay reachable until the call's callback has run. */
export type Handle = ArrayBuffer;

export type NativeError = Error & { code?: string };
type Callback = (error: NativeError | undefined) => void;
export type PageCallback = (error: NativeError | undefined, keys: ArrayBuffer[], values: ArrayBuffer[]) => void;

export interface Session {
  _state: { _handle: Handle; columnFamilies: { name: string; _handle: Handle }[] };
  ready(): Promise<void>;
  close(): Promise<void>;
  columnFamily(name: string): Session;
  flush(): Promise<void>;
  compact(options: { bottommostLevelCompaction: number }): Promise<void>;
  currentWalFile(): Promise<{ number: number }>;
}

export type SessionConstructor = new (path: string, options: object) => Session;

export interface Addon {
  GET: number;
  PUT: number;
  DELETE: number;
  DELETE_RANGE: number;
  propertyGet(db: Handle, family: Handle, name: string): string | undefined;
  snapshotCreate(db: Handle): Handle;
  snapshotDestroy(snapshot: Handle): void;
  writeInit(): Handle;
  writeBuffer(request: Handle, capacity: number): Handle;
  write(db: Handle, request: Handle, operations: object[], retained: object, done: Callback): void;
  readInit(): Handle;
  readBuffer(request: Handle, capacity: number): Handle;
  read(
    db: Handle,
    request: Handle,
    operations: object[],
    snapshot: Handle | undefined,
    asyncIo: boolean,
    fillCache: boolean,
    retained: object,
    done: (errors: (NativeError | undefined)[], values: (ArrayBuffer | null)[]) => void,
  ): void;
  iteratorInit(): Handle;
  iteratorBuffer(iterator: Handle, capacity: number): Handle;
  iteratorOpen(
    db: Handle,
    iterator: Handle,
    family: Handle,
    gt: Uint8Array,
    gte: Uint8Array,
    lt: Uint8Array,
    lte: Uint8Array,
    reverse: boolean,
    keysOnly: boolean,
    snapshot: Handle,
    retained: object,
    opened: Callback,
    closed: Callback,
    read: PageCallback,
  ): void;
  iteratorRead(iterator: Handle, count: number): void;
  iteratorClose(iterator: Handle): void;
}
