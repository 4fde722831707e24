// The type of a result row, worked out from the text of `by` and `select`.
import type { List, Select } from "../query/items.js";

type Trimmed<Text> = Text extends ` ${infer Rest}` | `${infer Rest} ` ? Trimmed<Rest> : Text;
type Unquoted<Text> = Text extends `"${infer Inner}"` ? Inner : Text;
type Heading<Typed> = Typed extends `${string} ${"as" | "AS"} ${infer Alias}`
  ? Unquoted<Trimmed<Alias>>
  : Unquoted<Trimmed<Typed>>;

/** Splits at commas, except inside parentheses. */
type Split<Text, Before extends string = ""> = Text extends `${infer Head},${infer Rest}`
  ? `${Before}${Head}` extends `${string}(${infer Inside}`
    ? Inside extends `${string})${string}`
      ? Trimmed<`${Before}${Head}`> | Split<Rest>
      : Split<Rest, `${Before}${Head},`>
    : Trimmed<`${Before}${Head}`> | Split<Rest>
  : Trimmed<`${Before}${Text & string}`>;
type Items<Listed> = Listed extends readonly string[] ? Listed[number] : string extends Listed ? string : Split<Listed>;

type Value<Typed, Num> = string extends Typed
  ? Num | string | null
  : Typed extends `count${string}` | `distinct${string}`
    ? Num
    : Typed extends `first${string}` | `last${string}` | `${string}:text)${string}` | `${string}:time)${string}`
      ? string | null
      : Typed extends `${"min" | "max"}(${string}:num)${string}`
        ? Num | null
        : Typed extends `${"min" | "max"}${string}`
          ? Num | string | null
          : Num | null;

type Keys<By> = { [Typed in Items<By> as Heading<Typed> & string]: string };
type Statistics<Selected, Num> = Selected extends List
  ? { [Typed in Items<Selected> as Heading<Typed> & string]: Value<Typed, Num> }
  : { -readonly [Alias in keyof Selected]: Value<Selected[Alias], Num> };
type Flat<Row> = { [Name in keyof Row]: Row[Name] } & {};

/** Keys are text. A statistic of no values is null. */
export type AggregateRow<
  By extends List,
  Selected extends Select,
  Exact extends boolean = false,
  _Infers extends boolean = false,
> =
  string extends Items<By>
    ? Record<string, string | number | null>
    : Flat<Keys<By> & Statistics<Selected, Exact extends true ? string : number>>;

export interface RowOptions<Exact extends boolean, Infers extends boolean> {
  /** Gives each number as its exact text, instead of the nearest `number`. */
  exactNumbers?: Exact;
  inferTypes?: Infers;
}

export type Row<
  _Selected extends Select | undefined,
  _Exact extends boolean = false,
  _Infers extends boolean = false,
> = Record<string, unknown>;
