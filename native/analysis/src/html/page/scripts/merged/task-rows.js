// Spark's tasks in a process's lane: a bar for each, in the colour of its stage.

/** @import { Span } from "../data.js" */
/** @import { TipRow } from "../tooltip.js" */
/** @import { Viewport } from "../viewport.js" */
/** @import { TaskBar } from "./data.js" */

import { firstWhere } from "../chart.js";
import { themeColour } from "../theme.js";
import { count, time } from "../units.js";

const STAGE_COLOURS = 6;
const LOWEST_LABELLED_ROW = 11;

/** @param {number | null} rank */
export function stagePaint(rank) {
  return { colour: rank === null ? "edge" : `stage-${rank % STAGE_COLOURS}` };
}

/**
 * @param {TaskBar[]} row
 * @param {Span} span
 */
export function barsIn(row, span) {
  const first = firstWhere(row, ([start, length]) => start + length >= span.start);
  const afterLast = firstWhere(row, ([start]) => start > span.end);
  return row.slice(first, afterLast);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {TaskBar[][]} rows
 * @param {Viewport} view
 * @param {{ width: number, top: number, rowHeight: number }} place
 */
export function drawTasks(pen, rows, view, { width, top, rowHeight }) {
  const fills = Array.from({ length: STAGE_COLOURS }, (_, rank) => themeColour(stagePaint(rank).colour));
  const [mixed, ink, alarm] = [stagePaint(null).colour, "text", "gc"].map(themeColour);
  const xOf = (/** @type {number} */ at) => Math.round(Math.max(0, Math.min(1, view.placeOf(at))) * width);
  const height = rowHeight > 3 ? rowHeight - 1 : rowHeight;
  for (const [index, row] of rows.entries()) {
    const y = top + index * rowHeight;
    for (const [start, length, stage, tasks, failed, , id] of barsIn(row, view)) {
      const [x, pixels] = [xOf(start), xOf(start + length) - xOf(start)];
      const drawn = pixels > 8 ? pixels - 1 : Math.max(1, pixels);
      pen.fillStyle = stage === null ? mixed : fills[stage % STAGE_COLOURS];
      pen.fillRect(x, y, drawn, height);
      if (failed > 0) {
        pen.fillStyle = alarm;
        pen.fillRect(x + Math.max(0, drawn - 4), y, 4, height);
      }
      if (height < LOWEST_LABELLED_ROW || pixels < 40) continue;
      const label = tasks > 1 ? `${count(tasks)} tasks` : `task ${id}`;
      pen.fillStyle = ink;
      if (pen.measureText(label).width + 8 <= pixels) pen.fillText(label, x + 4, y + height / 2 + 4);
    }
  }
}

/**
 * @param {TaskBar} bar
 * @param {Record<number, string>} stages
 * @returns {TipRow[]}
 */
export function describeTasks([, length, stage, tasks, failed, gpu_ns, id, partition], stages) {
  const failures = { label: "Did not succeed", value: tasks > 1 ? count(failed) : "", paint: { colour: "gc" } };
  return [
    { label: stage === null ? "Several stages" : stages[stage], value: "", paint: stagePaint(stage) },
    { label: tasks > 1 ? `${count(tasks)} tasks` : `Task ${id}, partition ${partition}`, value: time(length) },
    { label: "GPU time", value: time(gpu_ns) },
    ...(failed > 0 ? [failures] : []),
  ];
}
