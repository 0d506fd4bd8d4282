// Processes, or stages, side by side: charts with a column of stacked times for each.

/** @import { Comparison } from "./data.js" */

import { chart, levelLines, roundStep } from "../chart.js";
import { element, note, section } from "../dom.js";
import { legendKey } from "../paint.js";
import { themeColour } from "../theme.js";
import { hideTooltip, showTooltip } from "../tooltip.js";
import { time } from "../units.js";

const SCALE_PIXELS = 52;
const LABELS_PIXELS = 18;
const MARK_PIXELS = 12;
const WIDEST_COLUMN_PIXELS = 64;

/** @param {Comparison[]} all */
export function comparisonsSection(all) {
  return section("balance", "Balance", [], element("div", { class: "comparisons" }, ...all.map(comparisonFigure)));
}

/** @param {number[]} times */
function sumOf(times) {
  return times.reduce((sum, one) => sum + one, 0);
}

/** @param {Comparison} comparison */
function comparisonFigure(comparison) {
  const { title, summary, series, columns, level } = comparison;
  const { canvas } = chart("comparison", `${title}. ${summary}`, (pen, width, height) =>
    drawColumns(pen, comparison, width, height),
  );
  canvas.addEventListener("pointerleave", hideTooltip);
  canvas.addEventListener("pointermove", (event) => {
    const place = (event.offsetX - SCALE_PIXELS) / (canvas.clientWidth - SCALE_PIXELS);
    const column = columns[Math.floor(place * columns.length)];
    if (!column) return hideTooltip();
    const parts = series
      .map(([label, colour], index) => ({ label, value: time(column.times[index]), paint: { colour } }))
      .filter((_, index) => column.times[index] > 0);
    const whole = parts.length === 1 ? [] : [{ label: "In all", value: time(sumOf(column.times)) }];
    showTooltip(event, column.label, [...parts.reverse(), ...whole]);
  });
  const keys = series
    .filter((_, index) => columns.some(({ times }) => times[index] > 0))
    .map(([label, colour]) => legendKey({ colour }, label));
  const legend = element(
    "div",
    { class: "legend" },
    ...keys,
    level && element("span", { class: "key median" }, level[0], " ", element("b", {}, time(level[1]))),
    columns.some((column) => column.is_straggler) && element("span", { class: "key" }, "▼ straggler"),
  );
  return element("figure", {}, element("h3", {}, title), note(summary), canvas, legend);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Comparison} comparison
 * @param {number} width
 * @param {number} height
 */
function drawColumns(pen, { series, columns, level }, width, height) {
  const top = Math.max(level?.[1] ?? 0, ...columns.map(({ times }) => sumOf(times)));
  const base = height - LABELS_PIXELS;
  const yOf = (/** @type {number} */ value) => Math.round(base - (value / top) * (base - MARK_PIXELS));
  const labelLevels = levelLines(pen, { width, top, step: roundStep(top / 5) }, yOf, time);

  const pitch = (width - SCALE_PIXELS) / columns.length;
  const middleOf = (/** @type {number} */ index) => SCALE_PIXELS + (index + 0.5) * pitch;
  const half = (pitch < 4 ? pitch : Math.min(WIDEST_COLUMN_PIXELS, pitch * 0.75)) / 2;
  const [fills, ink] = [series.map(([, colour]) => themeColour(colour)), themeColour("text")];
  // Where columns are thinner than a pixel, a straggler's must not be painted over.
  const ordered = [...columns.entries()].sort(([, a], [, b]) => Number(a.is_straggler) - Number(b.is_straggler));
  pen.textAlign = "center";
  for (const [index, { times, is_straggler }] of ordered) {
    const [left, right] = [-half, half].map((side) => Math.round(middleOf(index) + side));
    let below = 0;
    for (const [part, spent] of times.entries()) {
      pen.fillStyle = fills[part];
      pen.fillRect(left, yOf(below + spent), Math.max(1, right - left), yOf(below) - yOf(below + spent));
      below += spent;
    }
    pen.fillStyle = ink;
    if (is_straggler) pen.fillText("▼", middleOf(index), yOf(below) - 2);
  }
  if (level) for (let x = SCALE_PIXELS; x < width; x += 7) pen.fillRect(x, yOf(level[1]), 4, 1);

  pen.fillStyle = themeColour("muted");
  const room = Math.min(width / 4, 8 + Math.max(...columns.map(({ label }) => pen.measureText(label).width)));
  const every = roundStep(room / pitch);
  for (let index = 0; index < columns.length && middleOf(index) + room / 2 <= width + 4; index += every) {
    pen.fillText(columns[index].label, middleOf(index), height - 4, room - 8);
  }
  pen.textAlign = "start";
  labelLevels();
}
