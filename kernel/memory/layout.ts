// An instance of the kernel has one linear memory, in three parts:
//
//   first KiB     zeros that nothing writes, which the compiler leaves free
//   static data   tables and small scratch areas, declared with `memory.data` beside the code that uses them
//   heap          all else, from a bump allocator that never frees; what it hands out may hold an earlier instance's bytes
//
// An empty slot of a hash table is address 0, so a lookup reads zeros there and needs no test for it.

/** Where an empty range points: among the zeros, far enough in for the loops that load from before a range's end. */
export const EMPTY_ADDRESS: usize = 64;

/**
 * Every ByteList and Arena page ends in this many spare bytes, so that loops may read, and copies may write, whole
 * vectors past the end of a range. The farthest to go are `copyRecord`, by 96, and the scanner's padding, by 80.
 */
export const SLACK: usize = 160;
