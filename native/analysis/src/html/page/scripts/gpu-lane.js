// The timeline's lane of one GPU, with its legend and the end of warm-up.

/** @import { GpuLane, GpuUse } from "./data.js" */
/** @import { Lane } from "./lanes.js" */
/** @import { Viewport } from "./viewport.js" */

import { chart, plateText } from "./chart.js";
import { element, fill } from "./dom.js";
import { gpuUse, useKeys } from "./gpu-use.js";
import { themeColour } from "./theme.js";

/**
 * @param {GpuLane} lane
 * @param {GpuUse} all
 * @param {Viewport} view
 * @returns {Lane}
 */
export function gpuLane(lane, all, view) {
  const { timeOf, draw, describe } = gpuUse(lane, all);
  const { canvas, paint } = chart("gpu-lane", `Use of ${lane.title} over time`, (pen, width, height) => {
    draw(pen, view, width, height);
    if (all.steady) markWarmUp(pen, view.placeOf(all.steady.start) * width, height);
  });
  const keys = element("span", { class: "keys" });
  function update() {
    paint();
    fill(
      keys,
      useKeys(all.uses, (use) => timeOf(use, view)),
    );
  }
  return { title: lane.title, legend: [keys], canvas, update, describe };
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {number} until
 * @param {number} height
 */
function markWarmUp(pen, until, height) {
  if (until < 1) return;
  pen.fillStyle = themeColour("text");
  for (let y = 0; y < height; y += 7) pen.fillRect(Math.round(until), y, 1, 4);
  if (until > 70) plateText(pen, "warm-up", 8, 17);
}
