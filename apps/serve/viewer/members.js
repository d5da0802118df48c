import { byId, html, menu } from "./dom.js";
import { clamp } from "./numbers.js";

const maxListedMembers = 512;

/** Picks the member of an ensemble that all cards show. Without an ensemble it stays hidden. */
export class MemberPicker {
  member = 0;
  pick = () => {};

  constructor(axis, onChange) {
    if (!axis) return;
    const range = { min: 0, max: axis.count - 1, value: 0 };
    const slider = html("input", {
      type: "range",
      ...range,
      "aria-label": "Go through the members",
    });
    const isListed = axis.count <= maxListedMembers;
    const labels = Array.from({ length: isListed ? axis.count : 0 }, (_, k) => axis.describe(k));
    const choice = isListed
      ? menu("Member", labels, () => this.pick(choice.selectedIndex))
      : html("input", { type: "number", ...range, "aria-label": "Member" });
    const values = html("p", { class: "sweeps" });
    const show = () => {
      slider.value = choice[isListed ? "selectedIndex" : "value"] = this.member;
      values.textContent = axis.sweeps.map((sweep) => sweep.describe(this.member)).join("\n");
    };
    this.pick = (member) => {
      this.member = clamp(Math.round(member) || 0, 0, axis.count - 1);
      show();
      onChange();
    };
    if (!isListed) choice.onchange = () => this.pick(choice.valueAsNumber);
    slider.oninput = () => this.pick(slider.valueAsNumber);
    show();
    byId("members").append(choice, slider, values);
    byId("members").hidden = false;
  }

  /** Returns the start of an index that picks this member of a field, if the field has members. */
  indexIn(field) {
    return field.hasMembers ? [this.member] : [];
  }
}
