// The types of the page's data, which the Rust files of the folder above `page` write and explain.

/**
 * @typedef {object} Page
 * @property {Overview} overview
 * @property {Span | null} whole
 * @property {GpuUse} gpu_use
 * @property {Steps} steps
 * @property {{ lanes: MemoryLane[], unrecorded: Span[], notes: string[] }} memory
 * @property {Flame} flame
 * @property {Kernels} [kernels]
 * @property {Table[]} tables
 */

/** @typedef {{ start: number, end: number }} Span */
/** @typedef {"text" | "code" | "count" | "decimal" | "time" | "bytes" | "percent" | "bandwidth" | "flops"} Unit */

/**
 * @typedef {object} Overview
 * @property {string} name
 * @property {number} started_unix_ms
 * @property {string[]} facts
 * @property {string[]} warnings
 * @property {string[]} verdict
 * @property {{ label: string, value: string, context: string }[]} tiles
 * @property {Finding[] | null} findings
 * @property {string[]} [missing]
 * @property {[severity: string, text: string][]} losses
 * @property {string[]} notices
 * @property {string[]} sources
 * @property {string[]} settings
 * @property {string[]} notes
 */

/**
 * @typedef {object} Finding
 * @property {string} title
 * @property {[amount: string, meaning: string]} figure
 * @property {number | null} share
 * @property {string[]} evidence
 * @property {string | null} location
 * @property {string[]} stack
 * @property {string | null} remedy
 * @property {boolean} guess
 */

/** @typedef {{ uses: Use[], lanes: GpuLane[], texts: string[], steady: Span | null, notes: string[] }} GpuUse */
/** @typedef {{ cause: string | null, label: string, steady_ns: number }} Use */

/**
 * @typedef {object} GpuLane
 * @property {string} title
 * @property {number} start
 * @property {number} bin_ns
 * @property {[use: number, nanoseconds: number][][]} bins
 * @property {number[]} texts
 */

/** @typedef {{ bars: StepBar[], median: number | null }} Steps */

/**
 * @typedef {object} StepBar
 * @property {number} first
 * @property {number} last
 * @property {number} count
 * @property {number} start
 * @property {number} end
 * @property {number} total
 * @property {number} longest
 * @property {boolean} partial
 */

/** @typedef {{ title: string, curves: Curve[] }} MemoryLane */
/** @typedef {{ label: string, style: number, points: [time: number, highest: number, last: number][] }} Curve */

/** @typedef {{ values: { label: string, unit: Unit }[], pruned: Tree, full: Tree | null, stalls?: Flame }} Flame */
/** @typedef {{ frames: [kind: string, label: string][], nodes: number[][], notes: string[] }} Tree */

/** @typedef {{ all: Kernel[], notes: string[] }} Kernels */

/**
 * @typedef {object} Kernel
 * @property {string} name
 * @property {string[]} facts
 * @property {Diagnosis} limit
 * @property {Roofline | null} roofline
 * @property {Stall[]} stalls
 * @property {Table[]} tables
 * @property {string[]} notes
 */

/**
 * @typedef {object} Diagnosis
 * @property {string} label
 * @property {string} title
 * @property {string[]} evidence
 * @property {string | null} remedy
 * @property {string[]} next
 * @property {boolean} guess
 */

/**
 * @typedef {object} Roofline
 * @property {number} device
 * @property {number} intensity
 * @property {number} flops
 * @property {number} peak_flops
 * @property {string} peak_label
 * @property {number} peak_bandwidth
 */

/** @typedef {{ name: string, meaning: string, waits: boolean, share: number, samples: number }} Stall */

/**
 * @typedef {object} Table
 * @property {string} title
 * @property {Column[]} columns
 * @property {number | null} main
 * @property {Cell[][]} rows
 * @property {[row: number, kernel: number][]} [kernels]
 * @property {number} all_rows
 * @property {string[]} notes
 */

/** @typedef {{ title: string, unit: Unit }} Column */
/** @typedef {number | string | null | [order: number, text: string]} Cell */

export {};
