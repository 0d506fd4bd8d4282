// What every timeline has: lanes that share one time axis, one zoom and one tooltip.

/** @import { Span } from "./data.js" */
/** @import { Child } from "./dom.js" */
/** @import { TipRow } from "./tooltip.js" */
/** @import { Viewport } from "./viewport.js" */

import { chart, roundStep } from "./chart.js";
import { button, element } from "./dom.js";
import { addGestures, placeIn, ZOOM_STEP } from "./gestures.js";
import { themeColour } from "./theme.js";
import { hideTooltip, showTooltip } from "./tooltip.js";
import { moment, time } from "./units.js";

/**
 * @typedef {object} Lane
 * @property {string} [title]
 * @property {Node[]} [legend]
 * @property {HTMLElement} canvas Or what holds it.
 * @property {() => void} update Follows the viewport.
 * @property {(span: Span, y: number) => TipRow[]} describe
 */

export const TIMELINE_HINT = "Drag, or scroll with Ctrl, to zoom. Keys: + − ← → and 0.";

/**
 * @param {Lane[]} lanes
 * @param {Child[]} parts Their canvases, and whatever stands between them.
 * @param {Viewport} view
 */
export function laneSurface(lanes, parts, view) {
  const axis = timeAxis(view);
  const surface = element(
    "div",
    { class: "lanes surface", tabindex: "0", role: "group", "aria-label": `Timeline. ${TIMELINE_HINT}` },
    ...parts,
    axis.canvas,
  );
  addGestures(surface, view);
  addTooltip(surface, lanes, view);
  view.onChange(() => {
    for (const lane of lanes) lane.update();
    axis.paint();
  });
  return surface;
}

/** @param {Viewport} view */
export function shownSpan(view) {
  const shown = element("output", { class: "shown-span" });
  view.onChange(() => {
    const [from, to] = [view.start, view.end].map((at) => moment(at, view.length / 100, view.end));
    shown.textContent = `${from} to ${to} (${time(view.length)})`;
  });
  return shown;
}

/** @param {Viewport} view */
export function zoomButtons(view) {
  return [
    button("−", () => view.zoom(1 / ZOOM_STEP), { "aria-label": "Zoom out" }),
    button("+", () => view.zoom(ZOOM_STEP), { "aria-label": "Zoom in" }),
  ];
}

/** @param {Viewport} view */
function timeAxis(view) {
  return chart("time-axis", "Time since the agent started", (pen, width) => {
    const step = roundStep((view.length * 100) / width);
    for (let tick = Math.ceil(view.start / step); tick * step <= view.end; tick++) {
      const [x, label] = [view.placeOf(tick * step) * width, moment(tick * step, step, view.end)];
      const labelWidth = pen.measureText(label).width;
      pen.fillStyle = themeColour("muted");
      pen.fillRect(Math.round(x), 0, 1, 4);
      pen.fillText(label, Math.max(0, Math.min(width - labelWidth, x - labelWidth / 2)), 16);
    }
  });
}

/**
 * @param {HTMLElement} surface
 * @param {Lane[]} lanes
 * @param {Viewport} view
 */
function addTooltip(surface, lanes, view) {
  const hairline = element("div", { class: "hairline", hidden: "" });
  surface.append(hairline);
  function hide() {
    hairline.hidden = true;
    hideTooltip();
  }
  view.onChange(hide);
  surface.addEventListener("pointerleave", hide);
  surface.addEventListener("pointermove", (event) => {
    const lane = lanes.find(({ canvas }) => event.target instanceof Node && canvas.contains(event.target));
    if (!lane) return hide();
    const [place, pixel] = [placeIn(event, surface), view.length / surface.clientWidth];
    const at = view.timeAt(place);
    hairline.hidden = false;
    hairline.style.left = `${place * 100}%`;
    showTooltip(
      event,
      moment(at, pixel, view.end),
      lane.describe({ start: at - pixel, end: at + pixel }, event.offsetY),
    );
  });
}
