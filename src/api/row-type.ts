// The type of a result row, worked out from the text of `by` and `select`. Where that is unclear, the type is a union.
import type { List, Select } from "../query/items.js";

type Scalar = string | number | boolean | null;
type Json = Scalar | Json[] | { [key: string]: Json };

// Reading the text, as src/query/items.ts does.

type Space = " " | "\n" | "\t";
type Trimmed<Text> = Text extends `${Space}${infer Rest}`
  ? Trimmed<Rest>
  : Text extends `${infer Rest}${Space}`
    ? Trimmed<Rest>
    : Text;

/** Puts `"` in place of what is quoted, and `(` for a quote left open. An apostrophe within a word opens no text. */
type WithoutQuotes<Text, Done extends string = ""> = Text extends `${infer Before}${FirstQuote<Text>}${infer Rest}`
  ? [FirstQuote<Text>, Before] extends ['"', string] | ["'", "" | `${string}${Space | Operator | "(" | ","}`]
    ? Rest extends `${string}${FirstQuote<Text>}${infer After}`
      ? WithoutQuotes<After, `${Done}${Before}"`>
      : `${Done}${Before}(`
    : WithoutQuotes<Rest, `${Done}${Before}`>
  : `${Done}${Text & string}`;
type FirstQuote<Text> = Text extends `${infer Before}"${string}`
  ? Before extends `${string}'${string}`
    ? "'"
    : '"'
  : "'";

/** Puts `[]` in place of what is in parentheses. */
type WithoutGroups<Text> = Text extends `${infer Before}(${infer Inside})${infer After}`
  ? WithoutGroups<Inside extends `${string}(${infer Deeper}` ? `${Before}(${Deeper}${After}` : `${Before}[]${After}`>
  : Text;
type Outermost<Text> = WithoutGroups<WithoutQuotes<Text>>;

/** The text before and after the first mark that is outside quotes and parentheses, or never. */
type Cut<Text, Mark extends string, Passed extends string = ""> = Mark extends unknown
  ? Text extends `${infer Head}${Mark}${infer Rest}`
    ? Outermost<`${Passed}${Head}`> extends `${string}(${string}`
      ? Cut<Rest, Mark, `${Passed}${Head}${Mark}`>
      : [`${Passed}${Head}`, Rest]
    : never
  : never;
type Or<Found, Otherwise> = [Found] extends [never] ? Otherwise : Found;

type Split<Text, Found = never> =
  Or<Cut<Text, ",">, []> extends [infer Head, infer Rest] ? Split<Rest, Found | Trimmed<Head>> : Found | Trimmed<Text>;

type Item = { heading: string; expression: string };
type Unquoted<Text> = Text extends `"${infer Inner}"` ? Unescaped<Inner> : Text;
type Unescaped<Text> = Text extends `${infer Head}""${infer Rest}` ? `${Head}"${Unescaped<Rest>}` : Text;
type Named<Text> = Text extends unknown
  ? Or<Cut<Text, `${Space}${"as" | "AS" | "As"}${Space}`>, [Text, Text]> extends [infer Expression, infer Name]
    ? { heading: Unquoted<Trimmed<Name>> & string; expression: Trimmed<Expression> & string }
    : never
  : never;
type Items<Listed> = Listed extends string
  ? Named<Split<Listed>>
  : Listed extends readonly string[]
    ? Named<Trimmed<Listed[number]>>
    : {
        [Name in keyof Listed]-?: {
          heading: `${Name & (string | number)}`;
          expression: Trimmed<Listed[Name]> & string;
        };
      }[keyof Listed];

// The type of one expression. `Num` is that of numbers, `Column` that of a bare column, and `Other` that of all else.

type Operator = "+" | "-" | "*" | "/" | "%" | "|" | "<" | "=" | ">" | ":";
type Keyword = Split<"and, or, not, is, in, between, like, ilike, contains, with, when">;

/** Names, and the type that they give. */
interface Functions<Num> {
  number: [Split<"abs, sign, round, floor, ceil, sqrt, pow, exp, ln, log10, length, parse_duration">, Num];
  timePart: [Split<"year, month, day, hour, minute, second, isodow, date_diff, epoch">, Num];
  text: [Split<"lower, upper, trim, substr, left, right, replace, split_part, regexp_extract, regexp_replace">, string];
  timeText: [Split<"dayname, date_trunc, to_timestamp, strftime, strptime, now">, string];
  test: [Split<"contains, starts_with, ends_with, regexp_matches">, boolean];
  numberOrTime: [Split<"bucket, epoch_ms">, Num | string];
}
/** What these give depends on their arguments. Any other name before parentheses is a column, as in `Price (USD)`. */
type Choice = Split<"coalesce, nullif, if, least, greatest, cast, try_cast">;
interface Casts<Num> {
  number: [Split<"num, integer, int, bigint, hugeint, smallint, tinyint, decimal, numeric, double, float, real">, Num];
  text: [Split<"text, varchar, string, time, date, timestamp, timestamptz, datetime">, string];
  test: [Split<"boolean, bool">, boolean];
}
type Find<Entry, Name> = Entry extends [infer Names, infer Type] ? (Name extends Names ? Type | null : never) : never;
type FunctionValue<Name, Num> = Find<Functions<Num>[keyof Functions<Num>], Name>;
type CastValue<Type, Num> = Find<
  Casts<Num>[keyof Casts<Num>],
  Trimmed<Type extends `${infer Name}${"[]" | "("}${string}` ? Name : Type>
>;

/** The function's name and first argument, if the expression is one call and no more. */
type Call<Text> =
  Outermost<Text> extends `${infer Name}[]${infer After}`
    ? Trimmed<After> extends "" | `filter${"" | Space}[]`
      ? Text extends `${Name}(${infer Rest}`
        ? [Trimmed<Name>, Trimmed<Or<Cut<Cut<Rest, ")">[0], ",">[0], Cut<Rest, ")">[0]>>]
        : []
      : []
    : [];

/** Whether it is more than one name or call. A name may have spaces, as in `Total Cost`. */
type IsCompound<Text> = Text extends unknown
  ? Outermost<Text> extends
      | `${string}${Operator}${string}`
      | `${"not" | `${string}${Space | "]" | '"'}${Keyword}`}${Space | "[" | '"'}${string}`
    ? true
    : false
  : never;
/** Constants and parameters, unlike `$2`. */
type IsConstant<Text> = Text extends `$${bigint}`
  ? false
  : Text extends "true" | "false" | "null" | `$${string}` | `${string}'` | `${bigint}.${bigint}`
    ? true
    : false;

type Value<Text, Num, Column, Other> =
  Lowercase<string> extends Text
    ? Other
    : IsCompound<Text> extends true
      ? Or<SuffixValue<Outermost<Text>, Num>, Other>
      : Call<Text> extends [infer Name, infer Argument]
        ? Name extends "cast" | "try_cast"
          ? Or<CastValue<Cut<Argument, " as ">[1], Num>, Other>
          : Or<FunctionValue<Name, Num>, Name extends Choice | "" ? Other : Column>
        : IsConstant<Text> extends true
          ? Other
          : Column;

/** For `v::type` and `v:num`. They bind tightest, so after an operator they tell nothing, unless it is as in `user-id`. */
type SuffixValue<Outer, Num> = Outer extends `${infer Operand}:${infer Type}`
  ? Type extends `:${infer Cast}`
    ? IsCompound<Operand | Cast> extends false
      ? CastValue<Cast, Num>
      : never
    : IsCompound<Type | (Operand extends `${infer Head}-${infer Rest}` ? Head | Rest : Operand)> extends false
      ? CastValue<Type, Num>
      : never
  : never;

// The rows.

type NumberOf<Exact> = Exact extends true ? string : number;
type Computed<Num> = Num | string | boolean | null;
/** A cell of a group. */
type Cell<Num, Infers> = Infers extends true ? Num | string | null : string;

type KeyValue<Text, Num, Infers> = Text extends unknown
  ? Call<Text> extends ["bucket", unknown]
    ? Cell<Num, Infers>
    : Value<Text, Num, Cell<Num, Infers>, Computed<Num>>
  : never;

type Statistic = Split<"sum, mean, avg, variance, stddev, median, corr"> | `p${number}`;
type StatisticValue<Text, Num, Infers> = Text extends "count"
  ? Num
  : Call<Text> extends [infer Name, infer Argument]
    ? Name extends "count" | "distinct"
      ? Num
      : Name extends Statistic
        ? Num | null
        : Name extends "min" | "max"
          ? Value<Argument, Num, Num | string, Computed<Num>> | null
          : Name extends "first" | "last" | "arg_min" | "arg_max"
            ? Value<Argument, Num, Cell<Num, Infers>, Computed<Num>> | null
            : Value<Text, Num, Computed<Num>, Computed<Num>>
    : Value<Text, Num, Computed<Num>, Computed<Num>>;

/** A key may be the name of an item of `select`, and such an item may repeat a key. */
type Group<Key extends Item, Selected extends Item, Num, Infers> = {
  [One in Key | Selected as One["heading"]]: One["heading"] extends Key["heading"]
    ? One extends Key
      ? KeyValue<Lowercase<(One | Extract<Selected, { heading: One["expression"] }>)["expression"]>, Num, Infers>
      : never
    : StatisticValue<Lowercase<One["expression"]>, Num, Infers>;
} & {};

/** A key that is a column or a bucket is text, unless types are inferred. A statistic of no values is null. */
export type AggregateRow<
  By extends List,
  Selected extends Select,
  Exact extends boolean = false,
  Infers extends boolean = false,
> = Selected extends unknown
  ? string extends Items<By>["heading"]
    ? Record<string, Scalar>
    : Group<Items<By>, Items<Selected>, NumberOf<Exact>, Infers>
  : never;

/** A column may be of any JSON type, since the input may be JSON. That covers inferred types too. */
export type Row<
  Selected extends Select | undefined,
  Exact extends boolean = false,
  _Infers extends boolean = false,
> = Selected extends undefined
  ? Record<string, Json>
  : true extends HidesNames<Items<Selected>>
    ? Record<string, Json>
    : { [One in Items<Selected> as One["heading"]]: Value<Lowercase<One["expression"]>, NumberOf<Exact>, Json, Json> };

/** `*` and a bare position take their names from the input. */
type HidesNames<One extends Item> = One extends unknown
  ? string extends One["heading"]
    ? true
    : One extends { heading: One["expression"]; expression: `*${string}` | `${"$" | ""}${bigint}` }
      ? true
      : false
  : never;

export interface RowOptions<Exact extends boolean, Infers extends boolean> {
  /** Gives each number as its exact text, instead of the nearest `number`. */
  exactNumbers?: Exact;
  inferTypes?: Infers;
}
