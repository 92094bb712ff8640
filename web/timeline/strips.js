// Draws each row of the timeline, and finds what is under the pointer. The cost depends on the
// number of pixels, not of events.
import { responsibleFor } from '../data/aggregate.js';
import { el, facts, figure } from '../base/dom.js';
import { duration, number, timeScale } from '../data/format.js';
import { nameElement } from '../widgets/names.js';
import { page } from '../data/page.js';
import { colorOf, pathOf, pathParents, pathSymbols, symbols } from '../data/paths.js';
import { firstEnding, trackName } from '../data/spans.js';
import { STATES, stateOfWait } from '../data/states.js';

/** @typedef {import('../data/spans.js').Row} Row */
/**
 * @typedef {object} Viewport The visible range of time, and the canvas to draw on.
 * @property {import('../widgets/surface.js').Surface} surface
 * @property {number} from
 * @property {number} to
 * @property {number} pixel The width of a pixel, in seconds.
 * @property {((text: string) => boolean)?} test The search.
 *
 * @typedef {{ tip: import('../base/dom.js').Child[], fn: number, range?: number[] }} Hit
 *
 * @typedef {object} Strip One band of the picture.
 * @property {number} height
 * @property {(viewport: Viewport, y: number) => void} paint
 * @property {(viewport: Viewport, time: number, y: number) => Hit | null} hit
 */

const ROW_PX = 18, VALUE_PX = 44, DEEPEST = 32, ZONE_COLORS = 6;
const REACH_PX = 3; // How far the pointer may miss a thin span.
const BRIDGE_S = 0.02; // As in src/analysis/events/flame_chart.c: a gap this short does not end a frame.

const { tracks } = page;

/** @param {number} track */
function stateOf(track) {
    return tracks.wait[track] < 0 ? 0 : stateOfWait(tracks.wait[track]);
}

/** @type {Map<number, number>} */
const shades = new Map();

/**
 * Names are numbered as they are first drawn, so that neighbours differ in colour.
 * @param {number} track
 */
function shadeOf(track) {
    const shade = shades.get(tracks.name[track]) ?? shades.size;
    shades.set(tracks.name[track], shade);
    return shade;
}

/**
 * Visits the visible spans. Of several that start within `stepPx`, it visits only the first.
 * @param {Row} row @param {Viewport} viewport @param {number} stepPx
 * @param {(span: number, left: number, right: number) => void} visit
 */
function eachVisible(row, { from, to, pixel }, stepPx, visit) {
    const { starts, ends } = row;
    for (let time = from, i = firstEnding(row, from); i < starts.length && starts[i] <= to;) {
        const start = Math.max(starts[i], time);
        time = Math.max(ends[i], start + stepPx * pixel);
        visit(i, (start - from) / pixel, (time - from) / pixel);
        i = firstEnding(row, time, i + 1);
    }
}

/** @param {Row} row @param {Viewport} viewport @param {number} time @returns {number} -1 for none. */
function spanAt(row, { pixel }, time) {
    const exact = firstEnding(row, time), near = firstEnding(row, time - REACH_PX * pixel);
    return row.starts[exact] <= time ? exact : row.starts[near] <= time + REACH_PX * pixel ? near : -1;
}

/** @param {Viewport} viewport @param {string} name @param {string} color */
function look({ test }, name, color) {
    return !test || test(name) ? { name, color } : { name, color: 'passed', ink: 'faint' };
}

/** @param {string} name @param {[string, import('../base/dom.js').Child][]} entries */
function tip(name, entries) {
    return [el('div', { class: 'subject' }, nameElement(name)), facts(entries)];
}

/** @param {Row} row @param {import('../data/spans.js').Lane['kind']} kind @returns {Strip} */
export function spanStrip(row, kind) {
    /** @param {number} track */
    const nameOf = track => kind === 'stacks' ? STATES[stateOf(track)].label : trackName(track);
    /** @param {number} track */
    const colorFor = track => kind === 'stacks' ? STATES[stateOf(track)].name
        : kind === 'stream' ? `gpu-${shadeOf(track) % 2}` : `zone-${shadeOf(track) % ZONE_COLORS}`;
    return {
        height: ROW_PX,
        paint(viewport, y) {
            let run = { name: '', track: -1, left: 0, right: -Infinity };
            const flush = () => run.track >= 0 &&
                viewport.surface.box(look(viewport, run.name, colorFor(run.track)), run.left, run.right, y, ROW_PX);
            eachVisible(row, viewport, 1, (span, left, right) => {
                const track = row.tracks[span], name = nameOf(track);
                // Join adjacent samples of one state, and calls that are too thin to tell apart.
                if (name === run.name && left - run.right < 0.5 && (kind === 'stacks' || right - left < 2)) {
                    run.right = right;
                    return;
                }
                flush();
                run = { name, track, left, right };
            });
            flush();
        },
        hit(viewport, time) {
            const span = spanAt(row, viewport, time);
            if (span < 0)
                return null;
            const track = row.tracks[span], start = row.starts[span], length = row.ends[span] - start;
            const caller = responsibleFor(tracks.node[track]);
            const hasEnds = length > 0 && (kind !== 'stacks' || tracks.wait[track] >= 0);
            return {
                tip: tip(nameOf(track), [
                    ['At', figure(start, timeScale(viewport.to, viewport.pixel))],
                    [tracks.isUnfinished[track] ? 'Unfinished after' : 'For', hasEnds && figure(length, duration)],
                    [kind === 'stream' ? 'Launched from' : 'In', caller >= 0 && nameElement(symbols[caller].name)],
                ]),
                fn: kind === 'stream' ? page.nodes.fn[tracks.node[track]] ?? -1 : Math.max(tracks.fn[track], caller),
                range: hasEnds ? [start, start + length] : undefined,
            };
        },
    };
}

/** @type {Map<number, number[]>} */
const stacks = new Map();

/**
 * A track's paths, outermost first, from where the program's own code begins.
 * @param {number} track
 */
function stackOf(track) {
    let stack = stacks.get(track);
    if (!stack) {
        stack = [];
        for (let path = pathOf(tracks.node[track]); path > 0; path = pathParents[path])
            stack.push(path);
        const first = stack.reverse().findIndex(path => {
            const { kind, name } = symbols[pathSymbols[path]];
            return kind === 'own' && name !== '_start';
        });
        stacks.set(track, stack = stack.slice(Math.max(first, 0)).slice(0, DEEPEST));
    }
    return stack;
}

/** @param {Row} row @returns {Strip} */
export function stackStrip(row) {
    // One deep recursion should not push every other lane out of view.
    const LOOKS = 1000, USUAL = 0.9, ALWAYS = 6, depths = [];
    for (let span = 0; span < row.tracks.length; span += Math.ceil(row.tracks.length / LOOKS))
        depths.push(stackOf(row.tracks[span]).length);
    depths.sort((a, b) => a - b);
    const depth = Math.max(depths[Math.floor(USUAL * depths.length)], Math.min(depths[depths.length - 1], ALWAYS));
    return {
        height: depth * ROW_PX,
        paint(viewport, y) {
            /** @type {{ path: number, left: number }[]} */
            const open = [];
            let end = 0;
            /** @param {number} kept */
            const closeTo = kept => open.splice(kept).forEach(({ path, left }, i) => {
                const symbol = pathSymbols[path];
                viewport.surface.box(look(viewport, symbols[symbol].name, colorOf(symbol)), left, end,
                    y + (kept + i) * ROW_PX, ROW_PX);
            });
            eachVisible(row, viewport, 2, (span, left, right) => {
                const stack = stackOf(row.tracks[span]);
                let kept = 0;
                while ((left - end) * viewport.pixel < BRIDGE_S && kept < open.length
                    && open[kept].path === stack[kept])
                    kept++;
                closeTo(kept);
                for (; kept < Math.min(stack.length, depth); kept++)
                    open.push({ path: stack[kept], left });
                end = right;
            });
            closeTo(0);
        },
        hit(viewport, time, y) {
            const span = spanAt(row, viewport, time);
            const fn = span < 0 ? undefined : pathSymbols[stackOf(row.tracks[span])[Math.floor(y / ROW_PX)]];
            return fn === undefined ? null : { fn, tip: tip(symbols[fn].name, [['Source', symbols[fn].place]]) };
        },
    };
}

/** @param {Row} row @returns {Strip} */
export function valueStrip(row) {
    const { ends: times, values } = row, finite = values.filter(Number.isFinite), INSET = 4;
    const low = finite.reduce((a, b) => Math.min(a, b), 0), high = finite.reduce((a, b) => Math.max(a, b), 0);
    /** Returns the index of the last value reported before `time`. @param {number} time */
    const reportAt = time => firstEnding(row, time) - 1;
    return {
        height: VALUE_PX,
        paint({ surface, from, pixel }, y) {
            /** @param {number} value */
            const yOf = value => y + VALUE_PX - INSET - (VALUE_PX - 2 * INSET) * (value - low) / (high - low || 1);
            for (let x = 0, next = reportAt(from) + 1; x < surface.width; x++) {
                let least = values[next - 1] ?? NaN, most = least;
                for (const end = from + (x + 1) * pixel; next < times.length && times[next] < end; next++) {
                    least = least < values[next] ? least : values[next];
                    most = most > values[next] ? most : values[next];
                }
                surface.fill('value-area', x, yOf(0), 1, yOf(most) - yOf(0));
                surface.fill('value', x, yOf(most) - 0.5, 1, yOf(least) - yOf(most) + 1.5);
            }
            surface.write('faint', number(high), INSET, y + 2 * INSET);
        },
        hit(viewport, time) {
            const report = reportAt(time);
            return report < 0 ? null : { fn: -1, tip: tip(trackName(row.tracks[report]), [
                ['Value', figure(values[report], number)],
                ['Since', figure(times[report], timeScale(viewport.to, viewport.pixel))],
            ]) };
        },
    };
}
