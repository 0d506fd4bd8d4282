// Builds the page of a merged recording from its data. A part with nothing to show is left out.

/** @import { MergedPage } from "./data.js" */

import { aboutSection } from "../about.js";
import { findingsSection } from "../findings.js";
import { pageData, showSections } from "../frame.js";
import { tablesSection } from "../tables.js";
import { comparisonsSection } from "./comparisons.js";
import { stragglersSection } from "./stragglers.js";
import { processTimeline } from "./timeline.js";

/** @param {MergedPage} page */
function showMergedPage(page) {
  const { overview, stragglers, comparisons, tables } = page;
  const { whole, lanes, uses } = page.timeline;
  const hasContent = lanes.some((lane, index) => lane.gpu || page.tasks.lanes[index].length > 0);
  const timeline = whole && hasContent ? processTimeline(page, whole) : undefined;
  showSections(overview, uses, [
    stragglers.length > 0 && stragglersSection(stragglers, timeline?.reveal),
    timeline?.card,
    comparisons.length > 0 && comparisonsSection(comparisons),
    overview.findings && findingsSection(overview.findings),
    tables.length > 0 && tablesSection(tables),
    aboutSection(overview),
  ]);
}

showMergedPage(pageData());
