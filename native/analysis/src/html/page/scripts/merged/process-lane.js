// The lane of one process: the use of its GPU, its tasks below that, and a frame around each straggler.

/** @import { Span } from "../data.js" */
/** @import { Viewport } from "../viewport.js" */
/** @import { MergedPage } from "./data.js" */

import { chart, plateText } from "../chart.js";
import { element, fill } from "../dom.js";
import { gpuUse } from "../gpu-use.js";
import { themeColour } from "../theme.js";
import { barsIn, describeTasks, drawTasks } from "./task-rows.js";

const MOST_TALL_PROCESSES = 8;
const GPU_PIXELS = { tall: 44, low: 24 };
const ALL_ROWS_PIXELS = { tall: 56, low: 32 };
const HIGHEST_ROW_PIXELS = 14;
const GAP_PIXELS = 2;
const LEAST_VISIBLE_PIXELS = 4;

/**
 * @param {MergedPage} page
 * @param {number} index
 * @param {Viewport} view
 */
export function processLane({ timeline, tasks, stragglers }, index, view) {
  const [{ name, host, mark, gpu }, rows] = [timeline.lanes[index], tasks.lanes[index]];
  const use = gpu && gpuUse(gpu, timeline);
  const extent = gpu && { start: gpu.start, end: gpu.start + gpu.bins.length * gpu.bin_ns };
  const slow = stragglers.flatMap(({ lane, task, span }) => (lane === index && span ? [{ task, ...span }] : []));

  const size = timeline.lanes.length > MOST_TALL_PROCESSES ? "low" : "tall";
  const gpuHeight = use || rows.length === 0 ? GPU_PIXELS[size] : 0;
  const rowHeight = Math.min(HIGHEST_ROW_PIXELS, Math.floor(ALL_ROWS_PIXELS[size] / rows.length));
  const top = gpuHeight + (rows.length > 0 ? GAP_PIXELS : 0);

  const badge = mark && element("span", { class: "mark" }, mark);
  const title = host ? `${name} on ${host}` : name;
  const head = element("div", { title }, element("b", {}, name), badge || element("span", {}, host));
  if (extent) head.addEventListener("click", () => view.show(extent));
  const canvas = element("div", { class: "process-lane" });
  for (const part of [head, canvas]) part.style.height = `${Math.max(GPU_PIXELS.low, top + rows.length * rowHeight)}px`;

  /** @type {ReturnType<typeof chart> | undefined} */
  let picture;
  const newPicture = () =>
    chart("", `${title} over time`, (pen, width, height) => {
      use?.draw(pen, view, width, gpuHeight);
      if (extent) markIfTiny(pen, extent, view, width, gpuHeight);
      if (!use && gpuHeight > 0) plateText(pen, "no GPU work", 8, gpuHeight / 2 + 4);
      drawTasks(pen, rows, view, { width, top, rowHeight });
      for (const task of slow) frameStraggler(pen, task, view, width, height);
    });

  return {
    title,
    head,
    canvas,
    use,
    extent,
    rows,
    /** Hundreds of canvases would be slow and large, so only a lane in sight has one. @param {boolean} inSight */
    setInSight(inSight) {
      if (inSight) picture ??= newPicture();
      else if (picture) picture.canvas.width = 0;
      fill(canvas, [inSight && picture?.canvas]);
      this.update();
    },
    update() {
      if (picture?.canvas.isConnected) picture.paint();
    },
    /**
     * @param {Span} span
     * @param {number} y
     */
    describe(span, y) {
      const bar = barsIn(rows[Math.floor((y - top) / rowHeight)] ?? [], span).at(0);
      const framed = slow.filter(({ start, end }) => start <= span.end && end >= span.start);
      return [
        { label: title, value: "" },
        ...(bar ? describeTasks(bar, tasks.stages) : (use?.describe(span) ?? [])),
        ...framed.map(({ task }) => ({ label: "Straggler", value: `task ${task}` })),
      ];
    },
  };
}

/**
 * Among processes that ran far apart in time, each would be too short to see.
 * @param {CanvasRenderingContext2D} pen
 * @param {Span} extent
 * @param {Viewport} view
 * @param {number} width
 * @param {number} height
 */
function markIfTiny(pen, { start, end }, view, width, height) {
  const [left, right] = [start, end].map((at) => view.placeOf(at) * width);
  if (right - left >= LEAST_VISIBLE_PIXELS || right < 0 || left > width) return;
  pen.fillStyle = themeColour("muted");
  pen.fillRect(Math.min(left, width - LEAST_VISIBLE_PIXELS), 0, LEAST_VISIBLE_PIXELS, height);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Span & { task: number | null }} straggler
 * @param {Viewport} view
 * @param {number} width
 * @param {number} height
 */
function frameStraggler(pen, { task, start, end }, view, width, height) {
  if (end < view.start || start > view.end) return;
  const [left, right] = [start, end].map((at) => Math.max(-4, Math.min(width + 4, view.placeOf(at) * width)));
  pen.strokeStyle = themeColour("text");
  pen.lineWidth = 2;
  pen.strokeRect(left, 1, Math.max(2, right - left), height - 2);
  const label = `straggler: task ${task}`;
  const labelWidth = pen.measureText(label).width + 16;
  const beside = right + labelWidth < width ? right : left - labelWidth;
  plateText(pen, label, 8 + (right - left > labelWidth ? Math.max(0, left) : beside), 17);
}
