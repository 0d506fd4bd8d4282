// The stragglers, each with what it spent its time on beside what the others did.

/** @import { Span } from "../data.js" */
/** @import { Spent, Straggler } from "./data.js" */

import { button, element, meter, note, section } from "../dom.js";
import { decimal, time } from "../units.js";

/** @typedef {(lane: number, span: Span | null) => void} RevealLane */

/**
 * @param {Straggler[]} all
 * @param {RevealLane} [reveal]
 */
export function stragglersSection(all, reveal) {
  const [first, ...rest] = all.map((straggler) => stragglerItem(straggler, reveal));
  const summary = element("summary", {}, `${rest.length} more`);
  const more = rest.length > 0 && element("details", { class: "more" }, summary, element("ol", {}, ...rest));
  return section("stragglers", "Stragglers", [], element("ol", {}, first), more);
}

/**
 * @param {Straggler} straggler
 * @param {RevealLane} [reveal]
 */
function stragglerItem({ summary, per_step, time_ns, usual_ns, differences, notes, command, lane, span }, reveal) {
  const lost = [element("b", {}, time(time_ns - usual_ns)), meter(1 - usual_ns / time_ns)];
  const show = reveal && lane !== null && button("Show in the timeline", () => reveal(lane, span));
  const text = element(
    "div",
    {},
    element("h3", {}, summary),
    notes.length > 0 && element("p", {}, notes.join(" ")),
    differences.length > 0 && differencesTable(differences, time_ns),
    differences.length > 1 && note("These overlap, so they don't add up."),
    element("p", { class: "controls" }, show, command && element("code", { class: "location" }, command)),
  );
  const stake = element("div", { class: "stake" }, ...lost, per_step ? "more in each step" : "more than usual");
  return element("li", { class: "finding straggler" }, stake, text);
}

/**
 * @param {Spent[]} differences
 * @param {number} wholeTime
 */
function differencesTable(differences, wholeTime) {
  const longest = Math.max(wholeTime, ...differences.map(({ ns }) => ns));
  const titles = ["time", "usual time", "count", "usual count"];
  const head = element(
    "tr",
    {},
    element("th", { scope: "col", class: "text" }, "spent"),
    ...titles.map((title) => element("th", { scope: "col", class: "number" }, title)),
  );
  const rows = differences.map(({ phrase, ns, usual_ns, count, usual_count }) =>
    element(
      "tr",
      {},
      element("td", { class: "text" }, element("div", { title: phrase }, phrase)),
      ...[ns, usual_ns].map((spent) => element("td", { class: "number" }, time(spent), meter(spent / longest))),
      ...[count, usual_count].map((times) => element("td", { class: "number" }, decimal(times))),
    ),
  );
  const table = element("table", {}, element("thead", {}, head), element("tbody", {}, ...rows));
  return element("div", { class: "scroller" }, table);
}
