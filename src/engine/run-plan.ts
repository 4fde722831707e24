// Runs a plan on what its inputs' samples suggest. When the records disprove a guess, the job is planned again.
import { suspectOf } from "../formats/bad-records/record-errors.js";
import type { Dataset, Scan } from "../formats/format.js";
import type { RowOutput } from "../formats/row-output.js";
import type { Evidence } from "../kernel/evidence.js";
import type { PlanContext } from "../query/input-scope.js";
import type { Plan } from "../query/plan/plan.js";
import type { Query } from "../query/query.js";
import { Findings } from "../query/steps.js";
import { Compiler } from "./compile.js";
import { type Execution, type Pass, readRecords, surveyRecords } from "./execute.js";
import { HeldOutput } from "./held-output.js";
import type { Job } from "./job.js";
import { Proof } from "./proof.js";
import { accountForSkipped } from "./skipped.js";

export interface Summary {
  /** The rows that were written, or checked. */
  rowCount: number;
  /** The bad records that were left out. */
  skippedCount: number;
}

export interface Prepared {
  plan: Plan;
  scan: Scan;
  output: RowOutput;
}

export interface PlanRequest {
  dataset: Dataset;
  query: Query;
  isJsonOutput: boolean;
  /** Whether the caller keeps all rows anyway, so that they may as well wait for the proof. */
  holdsAllRows?: boolean;
  /** Takes back the rows that have gone out, where nobody can have seen them. */
  rewind?(): Promise<void>;
  prepare(context: PlanContext): Promise<Prepared>;
}

/** Each attempt proves at least the guesses before one more filter, and the decimal marks. */
const SPARE_ATTEMPTS = 8;
const HELD_ROW_BYTES = 4 * 2 ** 20;
/** How much of a stream is kept in case a decimal mark was misread, or a kind, which is likelier. */
const KEPT_FOR_MARKS_BYTES = 8 * 2 ** 20;
const KEPT_FOR_KINDS_BYTES = 256 * 2 ** 20;

export async function runPlan(job: Job, request: PlanRequest): Promise<Summary> {
  const { dataset, query, isJsonOutput } = request;
  const findings = new Findings();
  const { params, isExact } = query;
  const parseTime = (text: string): string | undefined => dataset.parseTime(text);
  const context = { schema: dataset.schema, findings, isJsonOutput, params, isExact, nowMs: job.nowMs, parseTime };
  for (let count = 0; ; count++) {
    const prepared = await request.prepare(context);
    const mayRestart = count < prepared.plan.steps.list.length + SPARE_ATTEMPTS;
    const summary = await new Attempt(job, prepared, findings, request, mayRestart).run();
    if (summary) return summary;
    await request.rewind?.();
  }
}

class Attempt {
  readonly #job: Job;
  readonly #output: RowOutput;
  readonly #held: HeldOutput;
  readonly #proof: Proof;
  readonly #execution: Execution;
  readonly #mayRestart: boolean;
  readonly #canRewind: boolean;
  /** Whether rows may be seen while records are still being read. */
  readonly #streams: boolean;

  constructor(
    job: Job,
    { plan, scan, output }: Prepared,
    findings: Findings,
    { holdsAllRows, rewind }: PlanRequest,
    mayRestart: boolean,
  ) {
    [this.#job, this.#output, this.#mayRestart] = [job, output, mayRestart];
    this.#proof = new Proof(plan, scan, findings);
    this.#held = new HeldOutput(output, rewind || !this.#proof.isOpen ? 0 : holdsAllRows ? Infinity : HELD_ROW_BYTES);
    this.#canRewind = rewind !== undefined;
    this.#streams = !holdsAllRows && !rewind && (plan.sink.kind === "write" || plan.sink.kind === "merge");
    const compiler = new Compiler(plan, scan, output.rowFormat, job.settings.timezone);
    this.#execution = { job, plan, scan, compiler, program: compiler.records(), add: (rows) => this.#held.add(rows) };
    if (this.#execution.program.patterns.length > 0) job.workspace.spareCaller();
  }

  /** Resolves to nothing when the job must start again. */
  async run(): Promise<Summary | undefined> {
    const proof = this.#proof;
    const areFiles = this.#job.sources.every(({ path }) => path !== undefined);
    if (this.#streams && (proof.guessesTypes || (proof.isBlind && areFiles))) {
      // A plan that knows the types has no need to check them again.
      if (proof.revise(await this.#survey()) || proof.guessesTypes) return undefined;
    } else this.#keepStreams(false);
    let pass: Pass;
    try {
      pass = await readRecords(this.#execution);
    } catch (error) {
      if (await this.#findsMisreading(error)) return undefined;
      throw error;
    }
    if (await this.#isDisproved(pass)) return undefined;
    for (const notice of proof.notices()) this.#job.settings.onNotice?.(notice);
    const skippedCount = await accountForSkipped(this.#job, this.#execution.scan, pass.reports);
    await this.#held.release();
    const rowCount = await pass.finish();
    await this.#output.end();
    return { rowCount, skippedCount };
  }

  get #keptBytes(): number {
    if (this.#proof.guessesTypes) return Infinity;
    return this.#proof.guessesKinds ? KEPT_FOR_KINDS_BYTES : this.#proof.isOpen ? KEPT_FOR_MARKS_BYTES : 0;
  }

  get #canRestart(): boolean {
    return (
      this.#mayRestart &&
      (this.#canRewind || !this.#held.isReleased) &&
      this.#job.sources.every(({ canBeReread }) => canBeReread)
    );
  }

  #keepStreams(isRequired: boolean): void {
    const bytes = this.#keptBytes;
    for (const source of this.#job.sources) source.keeping = { bytes, folder: this.#job.workspace.folder, isRequired };
  }

  async #survey(): Promise<Evidence[]> {
    this.#keepStreams(true);
    return (await surveyRecords(this.#execution)).map(({ evidence }) => evidence);
  }

  /** A value that does not fit may be the first of many, which would mean that the guess was wrong and not the value. */
  async #findsMisreading(error: unknown): Promise<boolean> {
    if (!this.#proof.mayExplain(error)) return false;
    const evidence = this.#canRestart ? await this.#survey().catch(() => undefined) : undefined;
    if (evidence) return this.#proof.revise(evidence) !== undefined;
    if (suspectOf(error) === "kind")
      (error as Error).message += "; if the column was misread, put :num, :time or :text after its name";
    return false;
  }

  async #isDisproved({ reports, isPartial }: Pass): Promise<boolean> {
    const proof = this.#proof;
    let evidence = reports.map((report) => report.evidence);
    let misreading = proof.revise(isPartial ? evidence.map((one) => ({ ...one, marks: [], textMarks: 0 })) : evidence);
    // The records before a limit only hint at a misreading, which all of them must decide.
    if (isPartial && (misreading || proof.guessesTypes || proof.unseenColumns(evidence).length > 0)) {
      const all = this.#canRestart ? await this.#survey().catch(() => undefined) : undefined;
      if (!all && !misreading) return false;
      if (all) [evidence, misreading] = [all, proof.revise(all)];
    }
    if (misreading && !this.#canRestart) throw misreading;
    if (!misreading) proof.checkSeen(evidence);
    return misreading !== undefined;
  }
}
