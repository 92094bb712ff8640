// The timeline's events, and the costs that they amount to within a range of time.
import { page } from './page.js';
import { measureNamed } from './states.js';

/**
 * @typedef {object} Row Spans that do not overlap, in order. Times are seconds.
 * @property {Float64Array} starts
 * @property {Float64Array} ends
 * @property {Float64Array} tracks
 * @property {Float64Array} isRecursive
 * @property {Float64Array} values Empty outside a lane of values.
 *
 * @typedef {import('./page.js').PackedLane & { rows: Row[] }} Lane
 */

/** @returns {Lane[]} */
function unpackLanes() {
    let first = 0, firstValue = 0;
    return (page.timeline?.lanes ?? []).map(lane => ({
        ...lane,
        rows: lane.sizes.map(size => {
            const starts = new Float64Array(size), ends = new Float64Array(size);
            const { gapNs, lengthNs, track } = page.spans;
            for (let i = 0, ns = 0; i < size; i++) {
                starts[i] = (ns += gapNs[first + i]) / 1e9;
                ends[i] = (ns += lengthNs[first + i]) / 1e9;
            }
            const values = page.values.value.subarray(
                firstValue, firstValue += lane.kind === 'values' ? size : 0);
            const isRecursive = page.spans.isRecursive.subarray(first, first + size);
            return { starts, ends, tracks: track.subarray(first, first += size), isRecursive, values };
        }),
    }));
}

export const lanes = unpackLanes();

export const TIMELINE_END = lanes.flatMap(lane => lane.rows)
    .reduce((latest, row) => Math.max(latest, row.ends[row.ends.length - 1]), 1e-6);

/** @param {number} track */
export function trackName(track) {
    return page.timeline?.names[page.tracks.name[track]] ?? '';
}

/**
 * The first span, from the given one on, that ends at a time or later; or the row's length.
 * @param {Row} row @param {number} time
 */
export function firstEnding({ ends }, time, low = 0) {
    for (let high = ends.length; low < high;) {
        const middle = (low + high) >>> 1;
        if (ends[middle] < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/**
 * Visits each span that a range touches, with its track and the seconds that they share.
 * @param {Row} row @param {readonly number[]} range
 * @param {(track: number, seconds: number, span: number) => void} visit
 */
export function eachWithin(row, [from, to], visit) {
    const { starts, ends, tracks } = row;
    for (let i = firstEnding(row, from); i < starts.length && starts[i] < to; i++)
        if (ends[i] > from || starts[i] === from)
            visit(tracks[i], Math.min(ends[i], to) - Math.max(starts[i], from), i);
}

/**
 * One cost for each track. The timeline does not say when a thread waited for a core.
 * @param {readonly number[]} range
 * @returns {import('./page.js').Costs}
 */
export function costsWithin(range) {
    const { count, thread, node, wait } = page.tracks;
    const measure = new Float64Array(count).fill(-1);
    const value = new Float64Array(count), samples = new Float64Array(count);
    const [cpu, blocked, gpu] = ['cpu', 'blocked', 'gpu'].map(measureNamed);
    for (const { kind, rows } of lanes) {
        for (const row of kind === 'stacks' || kind === 'stream' ? rows : []) {
            eachWithin(row, range, (track, seconds) => {
                if (node[track] < 0)
                    return;
                measure[track] = kind === 'stream' ? gpu : wait[track] < 0 ? cpu : blocked;
                value[track] += seconds;
                samples[track]++;
            });
        }
    }
    return { count, thread, node, wait, measure, value, samples };
}
