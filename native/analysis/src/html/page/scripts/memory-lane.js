// The timeline's lane of memory: a curve for each pool of one device, or of the host.

/** @import { Curve, MemoryLane, Span } from "./data.js" */
/** @import { Lane } from "./lanes.js" */
/** @import { Viewport } from "./viewport.js" */

import { chart, firstWhere, levelLines } from "./chart.js";
import { element } from "./dom.js";
import { legendKey } from "./paint.js";
import { themeColour } from "./theme.js";
import { bytes } from "./units.js";

/** By style. The dashed curve often lies on another. */
const CURVE_DASHES = [[], [], [5, 3]];

/**
 * @param {MemoryLane} lane
 * @param {Span[]} unrecorded
 * @param {Viewport} view
 * @returns {Lane}
 */
export function memoryLane({ title, curves }, unrecorded, view) {
  const { canvas, paint } = chart("memory-lane", `${title} over time`, (pen, width, height) => {
    const top = Math.max(1024, ...curves.map((curve) => highest(curve, view))) * 1.12;
    /** @param {number} size */
    const yOf = (size) => height - (size / top) * height;
    const labelLevels = levelLines(
      pen,
      { width, top, step: 2 ** Math.ceil(Math.log2((top * 24) / height)) },
      yOf,
      bytes,
    );
    for (const curve of curves) {
      traceCurve(pen, curve, view, width, yOf);
      pen.strokeStyle = pen.fillStyle = themeColour(curvePaint(curve).colour);
      pen.lineWidth = 1.5;
      pen.lineJoin = "round";
      pen.setLineDash(CURVE_DASHES[curve.style]);
      pen.stroke();
      pen.lineTo(width, height);
      pen.lineTo(0, height);
      pen.globalAlpha = CURVE_DASHES[curve.style].length > 0 ? 0 : 0.14;
      pen.fill();
      pen.globalAlpha = 1;
    }
    for (const { start, end } of unrecorded) {
      const [left, right] = [start, end].map((at) => Math.max(0, Math.min(1, view.placeOf(at))) * width);
      pen.clearRect(left, 0, right - left, height);
    }
    labelLevels();
  });
  const peaks = curves.map(() => element("span", {}));
  const keys = curves.map((curve, index) => legendKey(curvePaint(curve), curve.label, peaks[index]));
  return {
    title,
    legend: keys,
    canvas,
    update() {
      paint();
      curves.forEach((curve, index) => {
        peaks[index].textContent = `peak ${bytes(highest(curve, view))}`;
      });
    },
    describe: (span) =>
      unrecorded.some(({ start, end }) => start < span.start && span.end < end)
        ? [{ label: "Not recorded", value: "" }]
        : curves.map((curve) => ({ label: curve.label, value: bytes(highest(curve, span)), paint: curvePaint(curve) })),
  };
}

/** @param {Curve} curve */
function curvePaint({ style }) {
  return { colour: `curve-${style}` };
}

/**
 * The most that was live in `span`.
 * @param {Curve} curve
 * @param {Span} span
 */
function highest({ points }, { start, end }) {
  let index = firstWhere(points, ([at]) => at >= start);
  let most = index > 0 ? points[index - 1][2] : 0;
  for (; index < points.length && points[index][0] <= end; index++) most = Math.max(most, points[index][1]);
  return most;
}

/**
 * Takes the highest level in each column of pixels, so that no peak falls between two.
 * @param {CanvasRenderingContext2D} pen
 * @param {Curve} curve
 * @param {Viewport} view
 * @param {number} width
 * @param {(size: number) => number} yOf
 */
function traceCurve(pen, curve, view, width, yOf) {
  pen.beginPath();
  const [first, last] = [view.start, view.end].map((edge) => firstWhere(curve.points, ([at]) => at >= edge));
  // In narrow columns, a curve that swings faster than they do would be a blot.
  const column = last - first > width ? 4 : 1;
  for (let x = 0; x < width; x += column) {
    const y = yOf(highest(curve, { start: view.timeAt(x / width), end: view.timeAt((x + column) / width) }));
    pen.lineTo(column === 1 ? x : x + column / 2, y);
  }
}
