// What the timeline draws of each lane. The work follows the pixels, not the number of events.
import { el, facts, figure } from './dom.js';
import { responsibleFor } from './figures.js';
import { duration, number, timeScale } from './format.js';
import { nameElement } from './names.js';
import { page } from './page.js';
import { colorOf, pathOf, pathParents, pathSubjects, subjects } from './paths.js';
import { firstEnding, trackName } from './spans.js';
import { STATES, stateOfWait } from './states.js';

/** @typedef {import('./spans.js').Row} Row */
/**
 * @typedef {object} Sight What can be seen, and how to draw on it.
 * @property {import('./surface.js').Surface} surface
 * @property {number} from
 * @property {number} to
 * @property {number} pixel In seconds.
 * @property {((text: string) => boolean)?} test The search.
 *
 * @typedef {{ tip: import('./dom.js').Child[], fn: number, range?: number[] }} Hit
 *
 * @typedef {object} Strip One band of the picture.
 * @property {number} height
 * @property {(sight: Sight, y: number) => void} paint
 * @property {(sight: Sight, time: number, y: number) => Hit | null} hit
 */

const ROW_PX = 18, VALUE_PX = 44, DEEPEST = 32, ZONE_COLORS = 6;
const REACH_PX = 3; // How far the pointer may miss a thin span.
const BRIDGE_S = 0.02; // As in src/analysis/events/flame_chart.c: so short a gap does not end a frame.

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
 * Visits the spans in sight, but of those within one step only the first.
 * @param {Row} row @param {Sight} sight @param {number} stepPx
 * @param {(span: number, left: number, right: number) => void} visit
 */
function eachInSight(row, { from, to, pixel }, stepPx, visit) {
    const { starts, ends } = row;
    for (let time = from, i = firstEnding(row, from); i < starts.length && starts[i] <= to;) {
        const start = Math.max(starts[i], time);
        time = Math.max(ends[i], start + stepPx * pixel);
        visit(i, (start - from) / pixel, (time - from) / pixel);
        i = firstEnding(row, time, i + 1);
    }
}

/** @param {Row} row @param {Sight} sight @param {number} time @returns {number} -1 for none. */
function spanAt(row, { pixel }, time) {
    const exact = firstEnding(row, time), near = firstEnding(row, time - REACH_PX * pixel);
    return row.starts[exact] <= time ? exact : row.starts[near] <= time + REACH_PX * pixel ? near : -1;
}

/** @param {Sight} sight @param {string} name @param {string} color */
function look({ test }, name, color) {
    return !test || test(name) ? { name, color } : { name, color: 'passed', ink: 'faint' };
}

/** @param {string} name @param {[string, import('./dom.js').Child][]} entries */
function tip(name, entries) {
    return [el('div', { class: 'subject' }, nameElement(name)), facts(entries)];
}

/** @param {Row} row @param {import('./spans.js').Lane['kind']} kind @returns {Strip} */
export function spanStrip(row, kind) {
    /** @param {number} track */
    const nameOf = track => kind === 'stacks' ? STATES[stateOf(track)].label : trackName(track);
    /** @param {number} track */
    const colorFor = track => kind === 'stacks' ? STATES[stateOf(track)].name
        : kind === 'stream' ? `gpu-${shadeOf(track) % 2}` : `zone-${shadeOf(track) % ZONE_COLORS}`;
    return {
        height: ROW_PX,
        paint(sight, y) {
            let run = { name: '', track: -1, left: 0, right: -Infinity };
            const flush = () => run.track >= 0 &&
                sight.surface.box(look(sight, run.name, colorFor(run.track)), run.left, run.right, y, ROW_PX);
            eachInSight(row, sight, 1, (span, left, right) => {
                const track = row.tracks[span], name = nameOf(track);
                // Samples of one state are one stretch, and so are calls too thin to tell apart.
                if (name === run.name && left - run.right < 0.5 && (kind === 'stacks' || right - left < 2)) {
                    run.right = right;
                    return;
                }
                flush();
                run = { name, track, left, right };
            });
            flush();
        },
        hit(sight, time) {
            const span = spanAt(row, sight, time);
            if (span < 0)
                return null;
            const track = row.tracks[span], start = row.starts[span], length = row.ends[span] - start;
            const caller = responsibleFor(tracks.node[track]);
            const hasEnds = length > 0 && (kind !== 'stacks' || tracks.wait[track] >= 0);
            return {
                tip: tip(nameOf(track), [
                    ['At', figure(start, timeScale(sight.to, sight.pixel))],
                    [tracks.isUnfinished[track] ? 'Unfinished after' : 'For', hasEnds && figure(length, duration)],
                    [kind === 'stream' ? 'Launched from' : 'In', caller >= 0 && nameElement(subjects[caller].name)],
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
            const { kind, name } = subjects[pathSubjects[path]];
            return kind === 'own' && name !== '_start';
        });
        stacks.set(track, stack = stack.slice(Math.max(first, 0)).slice(0, DEEPEST));
    }
    return stack;
}

/** @param {Row} row @returns {Strip} */
export function stackStrip(row) {
    // One deep recursion should not push every other lane out of sight.
    const LOOKS = 1000, USUAL = 0.9, ALWAYS = 6, depths = [];
    for (let span = 0; span < row.tracks.length; span += Math.ceil(row.tracks.length / LOOKS))
        depths.push(stackOf(row.tracks[span]).length);
    depths.sort((a, b) => a - b);
    const depth = Math.max(depths[Math.floor(USUAL * depths.length)], Math.min(depths[depths.length - 1], ALWAYS));
    return {
        height: depth * ROW_PX,
        paint(sight, y) {
            /** @type {{ path: number, left: number }[]} */
            const open = [];
            let end = 0;
            /** @param {number} kept */
            const closeTo = kept => open.splice(kept).forEach(({ path, left }, i) => {
                const subject = pathSubjects[path];
                sight.surface.box(look(sight, subjects[subject].name, colorOf(subject)), left, end,
                    y + (kept + i) * ROW_PX, ROW_PX);
            });
            eachInSight(row, sight, 2, (span, left, right) => {
                const stack = stackOf(row.tracks[span]);
                let kept = 0;
                while ((left - end) * sight.pixel < BRIDGE_S && kept < open.length && open[kept].path === stack[kept])
                    kept++;
                closeTo(kept);
                for (; kept < Math.min(stack.length, depth); kept++)
                    open.push({ path: stack[kept], left });
                end = right;
            });
            closeTo(0);
        },
        hit(sight, time, y) {
            const span = spanAt(row, sight, time);
            const fn = span < 0 ? undefined : pathSubjects[stackOf(row.tracks[span])[Math.floor(y / ROW_PX)]];
            return fn === undefined ? null : { fn, tip: tip(subjects[fn].name, [['Source', subjects[fn].place]]) };
        },
    };
}

/** @param {Row} row @returns {Strip} */
export function valueStrip(row) {
    const { ends: times, values } = row, finite = values.filter(Number.isFinite), INSET = 4;
    const low = finite.reduce((a, b) => Math.min(a, b), 0), high = finite.reduce((a, b) => Math.max(a, b), 0);
    /** The last report before a time, which still holds then. @param {number} time */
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
        hit(sight, time) {
            const report = reportAt(time);
            return report < 0 ? null : { fn: -1, tip: tip(trackName(row.tracks[report]), [
                ['Value', figure(values[report], number)],
                ['Since', figure(times[report], timeScale(sight.to, sight.pixel))],
            ]) };
        },
    };
}
