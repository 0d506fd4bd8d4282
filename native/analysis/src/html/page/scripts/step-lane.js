// The timeline's lane that shows where each step lies.

/** @import { StepBar } from "./data.js" */
/** @import { Lane } from "./lanes.js" */
/** @import { Viewport } from "./viewport.js" */

import { chart, roundStep } from "./chart.js";
import { stepName, stepRows } from "./steps.js";
import { themeColour } from "./theme.js";
import { count } from "./units.js";

const LABEL_PIXELS = 90;

/**
 * @param {StepBar[]} bars
 * @param {Viewport} view
 * @returns {Lane}
 */
export function stepLane(bars, view) {
  const { canvas, paint } = chart("step-lane", "Where each step lies", (pen, width, height) => {
    /** @param {number} at */
    const xOf = (at) => Math.round(Math.max(0, Math.min(1, view.placeOf(at))) * width);
    const visible = bars.filter((bar) => bar.end >= view.start && bar.start <= view.end);
    pen.fillStyle = themeColour("step");
    for (const bar of visible) {
      const pixels = xOf(bar.end) - xOf(bar.start);
      pen.fillRect(xOf(bar.start), 0, pixels > 8 ? pixels - 1 : Math.max(1, pixels), height);
    }
    pen.fillStyle = themeColour("text");
    const every = roundStep((visible.length * LABEL_PIXELS) / width);
    let freeFrom = 0;
    for (const bar of visible) {
      const x = xOf(bar.start);
      if (Math.floor(bar.first / bars[0].count) % every !== 0 || x < freeFrom) continue;
      const label = `step ${count(bar.first)}`;
      freeFrom = x + pen.measureText(label).width + 10;
      if (freeFrom > width) break;
      if (bar.start >= view.start) pen.fillRect(x, 0, 1, height);
      pen.fillText(label, x + 5, height / 2 + 4);
    }
  });
  return {
    canvas,
    update: paint,
    describe({ start, end }) {
      const bar = bars.find((candidate) => candidate.start <= end && candidate.end >= start);
      return bar ? [{ ...stepRows(bar)[0], label: stepName(bar) + (bar.count > 1 ? ", mean" : "") }] : [];
    },
  };
}
