// The use of a GPU over time: what share of each moment it was busy, and idle for each cause.

/** @import { GpuLane, Span, Use } from "./data.js" */
/** @import { TipRow } from "./tooltip.js" */
/** @import { Viewport } from "./viewport.js" */

import { canvasFill, LEAST_LEGEND_SHARE, legendKey, paintOf } from "./paint.js";
import { percent } from "./units.js";

const COLUMN_PIXELS = 2;

/**
 * @param {GpuLane} lane
 * @param {{ uses: Use[], texts: string[] }} all
 */
export function gpuUse(lane, { uses, texts }) {
  const timeOf = timeCounter(lane);
  const present = [...new Set(lane.bins.flatMap((bin) => bin.map(([use]) => use)))].sort((a, b) => a - b);

  return {
    timeOf,
    /**
     * @param {CanvasRenderingContext2D} pen
     * @param {Viewport} view
     * @param {number} width
     * @param {number} height
     */
    draw(pen, view, width, height) {
      const columns = Math.ceil(width / COLUMN_PIXELS);
      const length = view.length / columns;
      const stacked = new Float64Array(columns);
      // Edges on whole pixels leave no seams.
      const edge = (/** @type {number} */ x) => Math.round(x * devicePixelRatio) / devicePixelRatio;
      for (const use of present) {
        pen.fillStyle = canvasFill(pen, paintOf(uses[use]));
        for (let column = 0; column < columns; column++) {
          const start = view.start + column * length;
          const bottom = edge(height * (1 - stacked[column]));
          stacked[column] += timeOf(use, { start, end: start + length }) / length;
          const top = edge(height * (1 - stacked[column]));
          const [left, right] = [column, column + 1].map((at) => edge((at * width) / columns));
          if (top < bottom) pen.fillRect(left, top, right - left, bottom - top);
        }
      }
    },
    /**
     * @param {Span} span
     * @returns {TipRow[]}
     */
    describe(span) {
      const [rows, text] = [useShares(uses, (use) => timeOf(use, span)), texts[mainText(lane, span) - 1]];
      if (rows.length === 0) return [{ label: "Not recorded", value: "" }];
      return text ? [...rows, { label: `Longest idle stretch: ${text}`, value: "" }] : rows;
    },
  };
}

/**
 * Of the recorded time: busy, and then the largest cause first.
 * @param {Use[]} uses
 * @param {(use: number) => number} timeOf
 */
function useShares(uses, timeOf) {
  const times = uses.map((_, use) => ({ use, time: timeOf(use) })).filter(({ time }) => time >= 0.5);
  const recorded = times.reduce((sum, { time }) => sum + time, 0);
  times.sort((a, b) => Number(b.use === 0) - Number(a.use === 0) || b.time - a.time);
  return times.map(({ use, time }) => ({
    label: uses[use].label,
    share: time / recorded,
    value: percent(time / recorded),
    paint: paintOf(uses[use]),
  }));
}

/**
 * The entries of a legend.
 * @param {Use[]} uses
 * @param {(use: number) => number} timeOf
 */
export function useKeys(uses, timeOf) {
  return useShares(uses, timeOf)
    .filter((row) => row.share >= LEAST_LEGEND_SHARE)
    .map((row) => legendKey(row.paint, row.label, row.value));
}

/**
 * Returns what tells a use's time in any span. A bin's time counts as spread evenly over it.
 * @param {GpuLane} lane
 */
function timeCounter({ start, bin_ns, bins }) {
  /** @type {Float64Array[]} For each use, its time before each bin. */
  const before = [];
  bins.forEach((bin, index) => {
    for (const [use, time] of bin) {
      before[use] ??= new Float64Array(bins.length + 1);
      before[use][index + 1] = time;
    }
  });
  before.forEach((sums) => {
    for (let index = 1; index < sums.length; index++) sums[index] += sums[index - 1];
  });
  /** @type {(sums: Float64Array, time: number) => number} */
  const until = (sums, time) => {
    const place = Math.max(0, Math.min(bins.length, (time - start) / bin_ns));
    const index = Math.min(bins.length - 1, Math.floor(place));
    return sums[index] + (sums[index + 1] - sums[index]) * (place - index);
  };
  /** @type {(use: number, span: Span) => number} */
  return (use, span) => (before[use] ? until(before[use], span.end) - until(before[use], span.start) : 0);
}

/**
 * The number of the text of the most idle bin in `span`.
 * @param {GpuLane} lane
 * @param {Span} span
 */
function mainText({ start, bin_ns, bins, texts }, span) {
  let [text, most] = [0, 0];
  const last = Math.min(bins.length - 1, Math.floor((span.end - start) / bin_ns));
  for (let index = Math.max(0, Math.floor((span.start - start) / bin_ns)); index <= last; index++) {
    const idle = bins[index].reduce((sum, [use, time]) => sum + (use === 0 ? 0 : time), 0);
    if (idle > most) [text, most] = [texts[index], idle];
  }
  return text;
}
