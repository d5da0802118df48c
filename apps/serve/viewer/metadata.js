// Joins the list of fields with their axes and units, and names their numbers.
import { Axis } from "./axis.js";
import { product, unravel } from "./numbers.js";

const memberAxis = "(member)";

/** The first axis of an ensemble, where each point is described by its sweep values. */
class MemberAxis extends Axis {
  constructor({ count, sweeps }) {
    const listed = sweeps.filter((sweep) => sweep.values).map((sweep) => new Axis(sweep));
    const isOneSweep = sweeps.length === 1 && listed[0]?.isMonotonic;
    super(isOneSweep ? sweeps[0] : { name: "member" });
    Object.assign(this, { count, sweeps: listed });
  }

  describe(index) {
    const values = this.sweeps.map((sweep) => sweep.describe(index)).join(", ");
    return values ? `member ${index}: ${values}` : `member ${index}`;
  }
}

/**
 * Returns the `fields`, the field that is the `clock`, and the axis of `members`. Each field gets
 * its `axes`, `units` and `longName`, and says whether it `hasMembers` or `isCoordinate`.
 */
export function describeModel(plainFields, metadata) {
  const members = metadata.members && new MemberAxis(metadata.members);
  const declared = new Map(metadata.axes.map((axis) => [axis.name, axis]));
  const listed = metadata.axes.filter((axis) => axis.values);
  const axes = new Map(listed.map((axis) => [axis.name, new Axis(axis)])).set(memberAxis, members);
  const descriptions = new Map(metadata.fields.map((one) => [one.name, one]));
  const fields = plainFields.map((field) => {
    const { axes: names = [], units = "", long_name = "" } = descriptions.get(field.name) ?? {};
    return {
      ...field,
      axes: field.shape.map((_, k) => axes.get(names[k]) ?? new Axis({ name: `axis ${k}` })),
      units,
      longName: long_name,
      hasMembers: names[0] === memberAxis,
      isCoordinate: declared.has(field.name) || field.name === metadata.clock?.name,
    };
  });
  return { fields, members, clock: fields.find((field) => field.name === metadata.clock?.name) };
}

/** Names a real number of a field, by its place in C order in the axes from `firstAxis` on. */
export function nameOfReal(field, place, firstAxis = field.shape.length) {
  const parts = field.element === "complex" ? 2 : 1;
  const each = parts * product(field.tensor);
  const point = unravel(Math.floor(place / each), field.shape.slice(firstAxis));
  const component = unravel(Math.floor((place % each) / parts), field.tensor);
  const axes = field.axes.slice(firstAxis);
  const isNamed = (k) => axes[k].hasCoordinates || axes[k] instanceof MemberAxis;
  const indices = [...point.filter((_, k) => !isNamed(k)), ...component];
  return [
    field.name + (indices.length > 0 ? `[${indices.join(", ")}]` : ""),
    ...(parts === 2 ? [["re", "im"][place % 2]] : []),
    ...point.flatMap((index, k) => (isNamed(k) ? [`(${axes[k].describe(index)})`] : [])),
  ].join(" ");
}
