// The timeline of a merged recording: a lane for each process, beside its name, under one legend.

/** @import { Span } from "../data.js" */
/** @import { MergedPage } from "./data.js" */

import { button, element, fill, note, searchBox, section } from "../dom.js";
import { scrollBar } from "../gestures.js";
import { useKeys } from "../gpu-use.js";
import { laneSurface, shownSpan, TIMELINE_HINT, zoomButtons } from "../lanes.js";
import { legendKey } from "../paint.js";
import { count } from "../units.js";
import { Viewport } from "../viewport.js";
import { processLane } from "./process-lane.js";
import { barsIn, stagePaint } from "./task-rows.js";

/** @typedef {ReturnType<typeof processLane>} DrawnProcess */

const MOST_STAGE_KEYS = 6;

/**
 * @param {MergedPage} page
 * @param {Span} whole
 */
export function processTimeline(page, whole) {
  const { timeline, tasks } = page;
  const view = new Viewport(whole);
  const lanes = timeline.lanes.map((_, index) => processLane(page, index, view));
  const heads = element("div", { class: "process-heads" }, ...lanes.map((lane) => lane.head));
  const parts = lanes.map((lane) => lane.canvas);
  const scroller = element("div", { class: "process-lanes" }, heads, laneSurface(lanes, parts, view));
  watchSight(scroller, lanes);

  const [gpuLegend, stageLegend] = [0, 1].map(() => element("div", { class: "lane-head legend" }));
  function updateLegends() {
    const shown = lanes.filter((lane) => !lane.canvas.hidden);
    const timeOf = (/** @type {number} */ use) => shown.reduce((sum, it) => sum + (it.use?.timeOf(use, view) ?? 0), 0);
    const [uses, stages] = [useKeys(timeline.uses, timeOf), stageKeys(shown, tasks.stages, view)];
    fill(gpuLegend, [element("b", {}, shown.length > 0 ? "GPU use" : "No process matches."), ...uses]);
    fill(stageLegend, [element("b", {}, "Tasks"), ...stages]);
  }
  view.onChange(updateLegends);

  /** @param {string} text In lower case. */
  function filter(text) {
    for (const lane of lanes) {
      for (const part of [lane.head, lane.canvas]) part.hidden = !lane.title.toLowerCase().includes(text);
    }
    updateLegends();
  }
  const search = searchBox("Filter processes", filter);
  const wholeRun = button("Whole run", () => view.show(whole));
  const card = section(
    "timeline",
    "Timeline",
    [shownSpan(view), search, element("div", { class: "choices" }, ...zoomButtons(view), wholeRun)],
    gpuLegend,
    lanes.some((lane) => lane.rows.length > 0) && stageLegend,
    scroller,
    scrollBar(view),
    note([TIMELINE_HINT, "Click a name to zoom to that process.", ...timeline.notes, ...tasks.notes].join(" ")),
  );
  view.show(whole);

  /**
   * @param {number} index
   * @param {Span | null} span
   */
  function reveal(index, span) {
    search.value = "";
    filter("");
    if (span) view.showAround(span);
    else view.show(lanes[index].extent ?? whole);
    card.scrollIntoView({ block: "nearest" });
    scroller.scrollTop = lanes[index].canvas.offsetTop - scroller.clientHeight / 3;
  }
  return { card, reveal };
}

/**
 * @param {HTMLElement} scroller
 * @param {DrawnProcess[]} lanes
 */
function watchSight(scroller, lanes) {
  /** @type {Map<Element, DrawnProcess>} */
  const byElement = new Map(lanes.map((lane) => [lane.canvas, lane]));
  const observer = new IntersectionObserver(
    (changes) => {
      for (const { target, isIntersecting } of changes) byElement.get(target)?.setInSight(isIntersecting);
    },
    { root: scroller, rootMargin: "100px 0px" },
  );
  for (const lane of lanes) observer.observe(lane.canvas);
}

/**
 * Of the stages in view, those with the most GPU time, in the order in which they begin.
 * @param {DrawnProcess[]} lanes
 * @param {Record<number, string>} titles
 * @param {Viewport} view
 */
function stageKeys(lanes, titles, view) {
  /** @type {Map<number, number>} */
  const starts = new Map();
  let hasFailure = false;
  for (const row of lanes.flatMap((lane) => lane.rows)) {
    for (const [start, , stage, , failed] of barsIn(row, view)) {
      if (stage !== null) starts.set(stage, Math.min(start, starts.get(stage) ?? start));
      hasFailure ||= failed > 0;
    }
  }
  const named = [...starts].sort(([a], [b]) => a - b).slice(0, MOST_STAGE_KEYS);
  return [
    ...named.sort(([, a], [, b]) => a - b).map(([stage]) => legendKey(stagePaint(stage), titles[stage])),
    starts.size > named.length && element("span", { class: "key" }, `${count(starts.size - named.length)} more`),
    hasFailure && legendKey({ colour: "gc" }, "did not succeed"),
  ];
}
