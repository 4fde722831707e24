import { ABSENT, Opcode, RecordMode, Storage } from "./abi";
import { definitionOf, Expression } from "./expr/expression";
import "./expr/routines";
import { JsonReader } from "./format/json-reader";
import { RowWriter } from "./format/row-writer";
import { SPACE } from "./memory/ascii";
import { ByteList, skipSized } from "./memory/byte-list";
import { findByte } from "./memory/bytes";
import { Message } from "./memory/message";
import { NumberStyle } from "./number/style";
import { AggregateSink } from "./operator/aggregate/aggregator";
import { Counter } from "./operator/aggregate/counter";
import { Distinct } from "./operator/aggregate/distinct";
import { DoubleSum } from "./operator/aggregate/double-sum";
import { DecimalKey, TextKey } from "./operator/aggregate/group-key";
import { GroupResult } from "./operator/aggregate/group-source";
import { Grouping } from "./operator/aggregate/grouping";
import { Moments } from "./operator/aggregate/moments";
import { Percentiles } from "./operator/aggregate/percentiles";
import { Pick } from "./operator/aggregate/pick";
import { SurveySink, Tally } from "./operator/evidence";
import { Filter } from "./operator/filter";
import { MergeRules } from "./operator/merge/merge-rules";
import { Sink, Step } from "./operator/operator";
import { Output } from "./operator/output";
import { SortSink } from "./operator/sort";
import { SortKey } from "./operator/sort-keys";
import { WriteSink } from "./operator/write";
import { Emitter } from "./order/emitter";
import { Merger } from "./order/merger";
import { Quota } from "./order/quota";
import { Sorter } from "./order/sorter";
import { Batch } from "./vector/batch";
import { Column, Vector } from "./vector/vector";

/** In place of a column's id, so that no message blames the wrong one. */
const SEVERAL_COLUMNS = -2;

/** The instruction being loaded. Opcode in abi.ts says what each has. */
class Instruction {
  opcode: Opcode = Opcode.Column;
  readonly args: Array<Expression | null> = [];
  readonly numbers: f64[] = [];
  readonly text: ByteList = new ByteList();

  read(message: Message, expressions: Expression[]): void {
    this.opcode = message.integer();
    this.args.length = this.numbers.length = 0;
    for (let left = message.integer(); left > 0; left--) {
      const place = message.integer();
      this.args.push(place === ABSENT ? null : expressions[place]);
    }
    for (let left = message.integer(); left > 0; left--) this.numbers.push(message.number());
    message.bytesInto(this.text);
  }

  arg(index: i32): Expression {
    return assert(this.args[index]);
  }

  integer(index: i32): i32 {
    return <i32>this.numbers[index];
  }

  flag(index: i32): bool {
    return this.numbers[index] !== 0;
  }

  copyText(): ByteList {
    const copy = new ByteList(this.text.length);
    copy.pushBytes(this.text.start, this.text.length);
    return copy;
  }

  setStyle(style: NumberStyle): void {
    style.set(<u8>this.integer(0), this.flag(1), this.integer(2), this.integer(3));
  }
}

/** The operators that a program describes, wired to one batch. */
export class Pipeline {
  readonly batch: Batch = new Batch();
  readonly jsonReader: JsonReader = new JsonReader();
  readonly steps: Step[] = [];
  readonly tallies: Tally[] = [];
  readonly grouping: Grouping = new Grouping();
  readonly results: GroupResult[] = [];
  readonly sortKeys: SortKey[] = [];
  readonly output: Output = new Output();
  readonly mergeRules: MergeRules = new MergeRules(this.sortKeys, this.output);
  readonly quota: Quota = new Quota();
  readonly rows: ByteList = new ByteList(1 << 16, 1 << 23);
  readonly rowEnds: ByteList = new ByteList();
  sink: Sink | null = null;
  sorter: Sorter | null = null;
  merger: Merger | null = null;
  emitter: Emitter | null = null;

  private readonly constants: Batch = new Batch();
  private readonly expressions: Expression[] = [];
  /** What the keys and accumulators read. */
  private readonly grouped: Expression[] = [];

  load(message: Message): void {
    const instruction = new Instruction();
    this.constants.rowCount = 1;
    while (message.hasMore) {
      instruction.read(message, this.expressions);
      if (instruction.opcode <= Opcode.Tally) this.addExpressionOrStep(instruction);
      else if (instruction.opcode <= Opcode.Result) this.addToGrouping(instruction);
      else if (instruction.opcode <= Opcode.WholeRecord) this.addToOutput(instruction);
      else this.addEnd(instruction);
    }
  }

  private addExpressionOrStep(instruction: Instruction): void {
    const opcode = instruction.opcode;
    if (opcode === Opcode.Column) {
      this.expressions.push(new Expression(this.batch.addColumn(instruction.integer(0)), null));
    } else if (opcode === Opcode.JsonPath) {
      let path = this.jsonReader.parser.root;
      for (let index = 0, key = instruction.copyText().start; index < instruction.numbers.length; index++) {
        path = path.childFor(key + 4, load<u32>(key), instruction.integer(index));
        key = skipSized(key);
      }
      path.column = changetype<Column>(instruction.arg(0).result);
    } else if (opcode === Opcode.Call) this.expressions.push(this.newCall(instruction));
    else if (opcode === Opcode.TextStyle) {
      instruction.setStyle(this.batch.textStyle);
      instruction.setStyle(this.constants.textStyle);
    } else if (opcode === Opcode.Filter) this.steps.push(new Filter(instruction.arg(0)));
    else this.steps.push(this.tallies[this.tallies.push(new Tally(instruction.arg(0))) - 1]);
  }

  private newCall(instruction: Instruction): Expression {
    const text = instruction.text;
    const nameEnd = findByte(text.start, text.end, SPACE);
    const isConstant = instruction.flag(1);
    const result = (isConstant ? this.constants : this.batch).newVector(instruction.integer(0));
    if (result.storage === Storage.Raw) result.dialect = this.batch.dialect;
    const call = new Expression(result, definitionOf(text.start, nameEnd));
    call.text.pushBytes(nameEnd + 1, text.end - nameEnd - 1);
    for (let index = 2; index < instruction.numbers.length; index++) call.numbers.push(instruction.numbers[index]);
    for (let index = 0; index < instruction.args.length; index++) {
      call.args.push(instruction.arg(index));
      const columnId = call.arg(index).columnId;
      if (columnId !== ABSENT)
        result.columnId = result.columnId === ABSENT || result.columnId === columnId ? columnId : SEVERAL_COLUMNS;
    }
    if (isConstant) call.makeConstant(this.constants);
    return call;
  }

  private addToGrouping(instruction: Instruction): void {
    const opcode = instruction.opcode;
    const grouping = this.grouping;
    const first = this.groupedVector(instruction, 0);
    // Finished groups need no values, but every accumulator must have its place.
    const values = first ? first : this.batch.recordSpans();
    if (opcode === Opcode.GroupKey && values.storage === Storage.Decimal) grouping.keys.push(new DecimalKey(values));
    else if (opcode === Opcode.GroupKey) {
      grouping.keys.push(new TextKey(values, instruction.flag(0), <u8>instruction.integer(1), instruction.flag(2)));
    } else if (opcode === Opcode.Counter) grouping.add(new Counter(first, instruction.flag(0)));
    else if (opcode === Opcode.Moments) grouping.add(new Moments(values, instruction.integer(0)));
    else if (opcode === Opcode.DoubleSum) grouping.add(new DoubleSum(values));
    else if (opcode === Opcode.Distinct) grouping.add(new Distinct(values, <u64>instruction.numbers[0]), true);
    else if (opcode === Opcode.Percentiles) grouping.add(new Percentiles(values, instruction.numbers.slice()), true);
    else if (opcode === Opcode.Pick) {
      const presence = this.groupedVector(instruction, 1);
      grouping.add(
        new Pick(values, presence ? presence : values, this.groupedVector(instruction, 2), instruction.integer(0)),
      );
    } else {
      const accumulator = grouping.accumulators[instruction.integer(0)];
      this.results.push(new GroupResult(values, accumulator, instruction.integer(1), instruction.integer(2)));
    }
  }

  private groupedVector(instruction: Instruction, index: i32): Vector | null {
    const expression = index < instruction.args.length ? instruction.args[index] : null;
    if (!expression) return null;
    this.grouped.push(expression);
    return expression.result;
  }

  private addToOutput(instruction: Instruction): void {
    const opcode = instruction.opcode;
    const output = this.output;
    if (opcode === Opcode.SortKey) {
      this.sortKeys.push(
        new SortKey(instruction.args[0], instruction.args[1], instruction.integer(0), instruction.flag(1)),
      );
    } else if (opcode === Opcode.Spelling) this.mergeRules.spellings.push(instruction.arg(0));
    else if (opcode === Opcode.Writer) {
      output.rows = new RowWriter(
        instruction.integer(0),
        <u8>instruction.integer(1),
        instruction.integer(2),
        instruction.copyText(),
      );
      output.records.isCrLf = instruction.flag(3);
      output.mode = RecordMode.Cells;
    } else if (opcode === Opcode.Cell) {
      output.cells.push(instruction.arg(0));
      assert(output.rows).addColumn(instruction.arg(0).result, instruction.integer(0), instruction.copyText());
    } else
      for (let index = 0; index < instruction.args.length; index++)
        output.wholeRecord.push(instruction.arg(index).result);
  }

  private addEnd(instruction: Instruction): void {
    const opcode = instruction.opcode;
    const numbers = instruction.numbers;
    if (opcode === Opcode.Runs) this.sorter = new Sorter(<usize>numbers[0], numbers[1]);
    else if (opcode === Opcode.AggregateSink) {
      this.sink = new AggregateSink(
        this.batch,
        this.grouping,
        this.grouped,
        assert(this.sorter),
        <usize>numbers[0],
        <u64>numbers[1],
      );
    } else if (opcode === Opcode.SortSink) {
      const keep = instruction.integer(0);
      this.sink = new SortSink(assert(this.sorter), this.sortKeys, this.output, keep, <u32>numbers[1], <u32>numbers[2]);
    } else if (opcode === Opcode.WriteSink) {
      this.sink = new WriteSink(this.output, this.quota, this.rows, instruction.flag(0) ? this.rowEnds : null);
    } else if (opcode === Opcode.SurveySink)
      this.sink = new SurveySink(changetype<Expression[]>(instruction.args.slice()));
    else if (opcode === Opcode.MergeSink) {
      this.mergeRules.logFilter = instruction.args[0];
      this.mergeRules.windowNanoseconds = <i64>numbers[0];
      this.mergeRules.isStrict = instruction.flag(1);
    } else if (opcode === Opcode.Merger) {
      const merger = new Merger(<usize>numbers[0]);
      const emitter = new Emitter(merger, instruction.integer(1), this.quota, this.rows);
      emitter.hasSpellings = this.mergeRules.spellings.length > 0;
      this.merger = merger;
      this.emitter = emitter;
    } else {
      const emitter = assert(this.emitter);
      (instruction.flag(0) ? emitter.until : emitter.since).pushBytes(instruction.text.start, instruction.text.length);
    }
  }
}
