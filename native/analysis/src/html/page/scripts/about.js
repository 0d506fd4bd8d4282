// How far the figures can be trusted, and how they were recorded.

/** @import { Overview } from "./data.js" */
/** @import { Child } from "./dom.js" */

import { element, section } from "./dom.js";

/** @param {Overview} overview */
export function aboutSection({ missing = [], losses, notices, sources, settings, notes }) {
  const lossLines = losses.map(([severity, text]) => element("span", { class: severity }, `${severity}: ${text}`));
  /** @type {[string, Child[]][]} */
  const entries = [
    ["Missing", missing],
    ["Losses", losses.some(([severity]) => severity === "lost") ? lossLines : ["None", ...lossLines]],
    ["Notices", notices],
    ["Sources", sources],
    ["Settings", settings.length > 0 ? [element("code", {}, settings.join(", "))] : []],
    ["This page", notes],
  ];
  const rows = entries
    .filter(([, lines]) => lines.length > 0)
    .flatMap(([term, lines]) => [
      element("dt", {}, term),
      element("dd", {}, ...lines.map((line) => element("p", {}, line))),
    ]);
  return section("about", "Recording", [], element("dl", { class: "about" }, ...rows));
}
