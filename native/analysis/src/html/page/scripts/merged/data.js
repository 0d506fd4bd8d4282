// The types of the merged page's data, which the Rust files of `html/merged` write and explain.

/** @import { GpuLane, Overview, Span, Table, Use } from "../data.js" */

/**
 * @typedef {object} MergedPage
 * @property {Overview} overview
 * @property {Straggler[]} stragglers
 * @property {{ whole: Span | null, uses: Use[], lanes: ProcessLane[], texts: string[], notes: string[] }} timeline
 * @property {{ lanes: TaskBar[][][], stages: Record<number, string>, notes: string[] }} tasks
 * @property {Comparison[]} comparisons
 * @property {Table[]} tables
 */

/**
 * @typedef {object} Straggler
 * @property {string} summary
 * @property {boolean} per_step
 * @property {number} time_ns
 * @property {number} usual_ns
 * @property {Spent[]} differences
 * @property {string[]} notes
 * @property {string | null} command
 * @property {number | null} lane
 * @property {number | null} task
 * @property {Span | null} span
 */

/** @typedef {{ phrase: string, ns: number, usual_ns: number, count: number, usual_count: number }} Spent */
/** @typedef {{ name: string, host: string, mark: string | null, gpu: GpuLane | null }} ProcessLane */

/**
 * @typedef {[
 *   start: number, length: number, stage: number | null, tasks: number, failed: number, gpu_ns: number,
 *   first_id: number, first_partition: number,
 * ]} TaskBar
 */

/**
 * @typedef {object} Comparison
 * @property {string} title
 * @property {string} summary
 * @property {[label: string, colour: string][]} series
 * @property {{ label: string, times: number[], is_straggler: boolean }[]} columns
 * @property {[label: string, nanoseconds: number] | null} level
 */

export {};
