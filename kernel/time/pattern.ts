import { PERCENT, SPACE } from "../memory/ascii";
import { NONE, TimeText } from "./time-text";

export enum PatternMatch {
  None,
  /** The fields are set, and are still to be resolved. */
  Fields,
  Instant,
}

const EPOCH_SECONDS: u8 = 0x73;

/** Follows a `strptime` pattern, whose directives the host has checked and reduced to those below. */
export function takePattern(time: TimeText, pattern: usize, end: usize): PatternMatch {
  let isInstant = false;
  while (pattern < end) {
    const byte = load<u8>(pattern++);
    if (byte === SPACE) time.takeSpaces();
    else if (byte !== PERCENT) {
      if (!time.take(byte)) return PatternMatch.None;
    } else {
      const directive = load<u8>(pattern++);
      if (directive === EPOCH_SECONDS) isInstant = true;
      if (!takeDirective(time, directive)) return PatternMatch.None;
    }
  }
  return isInstant ? PatternMatch.Instant : PatternMatch.Fields;
}

function takeDirective(time: TimeText, directive: u8): bool {
  switch (<u32>directive) {
    case 0x59: // Y
      return time.takeYear(4);
    case 0x79: // y
      return time.takeYear(2);
    case 0x6d: // m
      time.month = time.takeNumber(1, 2);
      return time.month !== NONE;
    case 0x64: // d
      time.takeSpaces();
      time.day = time.takeNumber(1, 2);
      return time.day !== NONE;
    case 0x48: // H
      time.hour = time.takeNumber(1, 2);
      return time.hour !== NONE;
    case 0x4d: // M
      time.minute = time.takeNumber(1, 2);
      return time.minute !== NONE;
    case 0x53: // S
      time.second = time.takeNumber(1, 2);
      return time.second !== NONE;
    case 0x66: // f
      return time.takeFraction();
    case 0x62: // b
      return time.takeMonthName();
    case 0x61: // a
      return time.takeWeekday();
    case 0x70: // p
      return time.takeMeridiem();
    case 0x7a: // z
      return time.takeZone();
    case EPOCH_SECONDS:
      return time.takeEpoch();
    default:
      return time.take(PERCENT);
  }
}
