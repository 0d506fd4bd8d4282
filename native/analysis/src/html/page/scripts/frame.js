// The frame of a page: its header, with a link to each section, and its body.

/** @import { Overview, Use } from "./data.js" */

import { element } from "./dom.js";
import { verdictCard, warningBanner } from "./overview.js";
import { themeButton } from "./theme.js";

/**
 * @param {Overview} overview
 * @param {Use[]} uses
 * @param {unknown[]} parts The sections below the verdict. Whatever is no element is left out.
 */
export function showSections(overview, uses, parts) {
  const sections = parts.filter((part) => part instanceof HTMLElement);
  const links = sections.map((part) => element("a", { href: `#${part.id}` }, part.querySelector("h2")?.textContent));
  document.title = `${overview.name} – gpuprof`;
  document.body.prepend(
    element(
      "header",
      {},
      element("span", { class: "brand" }, "gpuprof"),
      element("span", { class: "recording-name" }, overview.name),
      element("nav", {}, ...links),
      themeButton(),
    ),
    element("main", {}, warningBanner(overview), verdictCard(overview, uses), ...sections),
  );
}

export function pageData() {
  return JSON.parse(document.getElementById("data")?.textContent ?? "");
}
