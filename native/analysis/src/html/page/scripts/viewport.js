// The stretch of time that the timeline shows.

/** @import { Span } from "./data.js" */

const NARROWEST_NS = 1000;

export class Viewport {
  /** @type {(() => void)[]} */
  #listeners = [];

  /** @param {Span} whole */
  constructor(whole) {
    this.whole = whole;
    this.start = whole.start;
    this.end = whole.end;
  }

  get length() {
    return this.end - this.start;
  }

  /** @param {() => void} listener */
  onChange(listener) {
    this.#listeners.push(listener);
  }

  /** @param {Span} wanted It is moved and cut to lie inside the recording. */
  show({ start, end }) {
    const length = Math.min(Math.max(end - start, NARROWEST_NS), this.whole.end - this.whole.start);
    this.start = Math.max(this.whole.start, Math.min((start + end - length) / 2, this.whole.end - length));
    this.end = this.start + length;
    for (const listener of this.#listeners) listener();
  }

  /** @param {Span} span It gets a margin on either side. */
  showAround({ start, end }) {
    const margin = (end - start) / 4;
    this.show({ start: start - margin, end: end + margin });
  }

  /**
   * @param {number} factor Above one zooms in.
   * @param {number} [fixed] The place that stays where it is, from 0 at the left to 1 at the right.
   */
  zoom(factor, fixed = 0.5) {
    const length = Math.max(this.length / factor, NARROWEST_NS);
    const start = this.timeAt(fixed) - length * fixed;
    this.show({ start, end: start + length });
  }

  /** @param {number} widths */
  pan(widths) {
    this.show({ start: this.timeAt(widths), end: this.timeAt(widths + 1) });
  }

  /** @param {number} place */
  timeAt(place) {
    return this.start + place * this.length;
  }

  /** @param {number} nanoseconds */
  placeOf(nanoseconds) {
    return (nanoseconds - this.start) / this.length;
  }
}
