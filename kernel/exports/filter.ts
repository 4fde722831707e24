import { Condition, Junction } from "../filter/condition";
import { Operand } from "../filter/operand";
import { Comparison, Membership, MissingTest, Place, TextSearch } from "../filter/tests";
import { ValueKind } from "../order/value-key";
import { Column } from "../records/block";

export function newColumnOperand(column: Column, kind: ValueKind, exact: bool): Operand {
  return new Operand(column, kind, exact);
}

/** Null when the text is not of that kind. */
export function newConstantOperand(start: usize, length: usize, kind: ValueKind): Operand | null {
  const operand = new Operand(null, kind, true);
  return operand.setConstant(start, length) ? operand : null;
}

export function newJunction(isOr: bool): Junction {
  return new Junction(isOr);
}

export function addPart(junction: Junction, part: Condition): void {
  junction.parts.push(part);
}

export function newComparison(left: Operand, right: Operand, outcomes: u32): Condition {
  return new Comparison(left, right, outcomes);
}

export function newMembership(subject: Operand, negated: bool): Membership {
  return new Membership(subject, negated);
}

export function addMember(membership: Membership, member: Operand): void {
  membership.add(member);
}

export function newTextSearch(subject: Operand, wanted: Operand, place: Place, negated: bool): Condition {
  return new TextSearch(subject, wanted, place, negated);
}

export function newMissingTest(column: Column, negated: bool): Condition {
  return new MissingTest(column, negated);
}
