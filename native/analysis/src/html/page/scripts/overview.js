// The top of the page: the warnings, the verdict, and where the GPU's time went.

/** @import { Overview, Use } from "./data.js" */

import { element } from "./dom.js";
import { LEAST_LEGEND_SHARE, legendKey, painted, paintOf } from "./paint.js";
import { percent, time } from "./units.js";

/** @param {Overview} overview */
export function warningBanner({ warnings }) {
  const details = element("a", { href: "#about" }, "Details");
  return warnings.length > 0 && element("p", { class: "warning", role: "note" }, warnings.join(" "), " ", details);
}

/**
 * @param {Overview} overview
 * @param {Use[]} uses
 */
export function verdictCard({ started_unix_ms, facts, verdict, tiles }, uses) {
  const started = `${new Date(started_unix_ms).toISOString().slice(0, 16).replace("T", " ")} UTC`;
  const [headline, ...rest] = verdict;
  const figures = tiles.map(({ label, value, context }) => element("div", {}, label, element("b", {}, value), context));
  return element(
    "section",
    { id: "verdict", class: "card", "aria-label": "Verdict" },
    element("p", { class: "facts" }, [started, ...facts].join(" · ")),
    element("h1", {}, ...headline.split(/(?<=\. )(?=Idle )/).map((part) => element("span", {}, part))),
    ...timeSplit(uses),
    tiles.length > 1 && element("div", { class: "tiles" }, ...figures),
    element("ul", { class: "verdict-lines" }, ...rest.map((line) => element("li", {}, line))),
  );
}

/** @param {Use[]} uses */
function timeSplit([busy, ...idle]) {
  if (!busy) return [];
  const shown = [busy, ...idle.sort((a, b) => b.steady_ns - a.steady_ns)].filter((use) => use.steady_ns > 0);
  if (shown.length === 0) return [];
  const parts = shown.map((use) => {
    const part = painted(element("span", { title: `${use.label}: ${time(use.steady_ns)}` }), paintOf(use));
    part.style.flex = `${use.steady_ns} 0 0`;
    return part;
  });
  const all = shown.reduce((sum, use) => sum + use.steady_ns, 0);
  const keys = shown
    .filter((use) => use.steady_ns >= all * LEAST_LEGEND_SHARE)
    .map((use) => legendKey(paintOf(use), use.label, percent(use.steady_ns / all)));
  return [
    element("div", { class: "split", "aria-hidden": "true" }, ...parts),
    element("div", { class: "legend" }, element("b", {}, "After warm-up"), ...keys),
  ];
}
