// Builds the page from its data. A part with nothing to show is left out.

/** @import { Page } from "./data.js" */

import { aboutSection } from "./about.js";
import { findingsSection } from "./findings.js";
import { flameSection } from "./flame.js";
import { pageData, showSections } from "./frame.js";
import { kernelsSection } from "./kernels.js";
import { stepsSection } from "./steps.js";
import { tablesSection } from "./tables.js";
import { timelineSection } from "./timeline.js";

/** @param {Page} page */
function showPage(page) {
  const { overview, whole, gpu_use, steps, memory, flame, kernels, tables } = page;
  const hasLanes = gpu_use.lanes.length + steps.bars.length + memory.lanes.length > 0;
  const timeline = whole && hasLanes ? timelineSection(page, whole) : undefined;
  const inside = kernels && kernelsSection(kernels);
  showSections(overview, gpu_use.uses, [
    overview.findings && findingsSection(overview.findings),
    timeline?.card,
    timeline && steps.bars.length > 0 && stepsSection(steps, timeline.reveal),
    (flame.values.length > 0 || flame.stalls) && flameSection(flame),
    inside?.card,
    tables.length > 0 && tablesSection(tables, inside?.reveal),
    aboutSection(overview),
  ]);
}

showPage(pageData());
