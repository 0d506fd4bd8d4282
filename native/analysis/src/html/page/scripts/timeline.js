// The timeline of one process: its GPUs, its steps and its memory.

/** @import { Page, Span } from "./data.js" */
/** @import { Lane } from "./lanes.js" */

import { button, element, note, section } from "./dom.js";
import { scrollBar } from "./gestures.js";
import { gpuLane } from "./gpu-lane.js";
import { laneSurface, shownSpan, TIMELINE_HINT, zoomButtons } from "./lanes.js";
import { memoryLane } from "./memory-lane.js";
import { stepLane } from "./step-lane.js";
import { Viewport } from "./viewport.js";

const MOST_TALL_LANES = 5;

/**
 * @param {Page} page
 * @param {Span} whole
 */
export function timelineSection({ gpu_use, steps, memory }, whole) {
  const view = new Viewport(whole);
  const lanes = [
    ...gpu_use.lanes.map((lane) => gpuLane(lane, gpu_use, view)),
    ...(steps.bars.length > 0 ? [stepLane(steps.bars, view)] : []),
    ...memory.lanes.map((lane) => memoryLane(lane, memory.unrecorded, view)),
  ];
  const parts = lanes.flatMap((lane) => [laneHead(lane), lane.canvas]);
  const surface = laneSurface(lanes, parts, view);
  surface.classList.toggle("crowded", lanes.length > MOST_TALL_LANES);

  const { steady } = gpu_use;
  const zooms = element(
    "div",
    { class: "choices" },
    ...zoomButtons(view),
    steady && button("After warm-up", () => view.show(steady)),
    button("Whole run", () => view.show(whole)),
  );
  const notes = note([TIMELINE_HINT, ...gpu_use.notes, ...memory.notes].join(" "));
  const card = section("timeline", "Timeline", [shownSpan(view), zooms], surface, scrollBar(view), notes);
  view.show(steady ?? whole);

  /** @param {Span} span */
  function reveal(span) {
    view.showAround(span);
    card.scrollIntoView({ block: "nearest" });
  }
  return { card, reveal };
}

/** @param {Lane} lane */
function laneHead({ title, legend = [] }) {
  return title && element("div", { class: "lane-head legend" }, element("b", {}, title), ...legend);
}
