// Tables of the waits, zones, timed calls and GPU work within a selection. Those in reports.js have
// more columns, but always cover the whole profile.
import { waitsOf } from '../data/aggregate.js';
import { card, el } from '../base/dom.js';
import { columnScale, count } from '../data/format.js';
import { functionLink, functionMatches, nameElement } from '../widgets/names.js';
import { page } from '../data/page.js';
import { eachWithin, lanes, trackName } from '../data/spans.js';
import { STATES } from '../data/states.js';
import { bar, numberColumn, pictureColumn, table, textColumn } from '../widgets/table.js';

/** @typedef {import('../data/selection.js').Selection} Selection */
/** @typedef {((text: string) => boolean)?} Test The search. */

/** @type {Record<string, { kind: string, title: string } | undefined>} By view of `tare report`. */
const EVENTS = {
    zones: { kind: 'zones', title: 'Zones and probes' },
    timed: { kind: 'calls', title: 'Timed calls' },
    gpu: { kind: 'stream', title: 'Work on the GPU' },
};

/**
 * A call inside another of its name is counted, but its time only once.
 * @param {Selection} selection @param {readonly number[]} range @param {string} kind
 */
function addUpEvents({ includes }, range, kind) {
    const events = new Float64Array(page.tracks.count), seconds = new Float64Array(page.tracks.count);
    for (const row of lanes.flatMap(lane => lane.kind === kind ? lane.rows : [])) {
        eachWithin(row, range, (track, shared, span) => {
            events[track]++;
            seconds[track] += row.isRecursive[span] ? 0 : shared;
        });
    }
    /** @type {Map<string, { name: string, events: number, seconds: number }>} */
    const sums = new Map();
    events.forEach((_, track) => {
        if (events[track] === 0 || !includes[page.tracks.thread[track]])
            return;
        const name = trackName(track), sum = sums.get(name) ?? { name, events: 0, seconds: 0 };
        sums.set(name, { name, events: sum.events + events[track], seconds: sum.seconds + seconds[track] });
    });
    return [...sums.values()].sort((a, b) => b.seconds - a.seconds);
}

function none() {
    return el('p', { class: 'note' }, 'None.');
}

/** @param {Selection} selection @param {number} top @param {Test} test */
function waitsCard(selection, top, test) {
    const rows = waitsOf(selection).filter(({ state, fn }) =>
        !test || test(STATES[state].label) || (fn >= 0 && functionMatches(test, page.functions[fn]))).slice(0, top);
    return card('Waiting', 'In the selection', rows.length === 0 ? none()
        : table('selected-waits', rows, [
            pictureColumn(row => bar(row.seconds / rows[0].seconds, 0, STATES[row.state].name)),
            numberColumn('Time', row => row.seconds, columnScale('s', rows[0].seconds)),
            textColumn('Kind', 'text', row => STATES[row.state].label),
            textColumn('Where', 'name', () => '', row => row.fn >= 0 && functionLink(row.fn)),
            textColumn('Source', 'place', row => page.functions[row.fn]?.place ?? ''),
        ], { sorts: false }));
}

/**
 * Returns null if everything is selected, or if this view cannot be computed for the selection.
 * @param {Selection} selection @param {string} view @param {Test} test
 */
export function selectionCard(selection, view, top = Infinity, test = null) {
    const { range, isWhole } = selection, topic = EVENTS[view];
    if (view === 'waits' && !isWhole && page.tables.waits)
        return waitsCard(selection, top, test);
    // A timeline that dropped no events also gives the chosen threads' totals for the whole run.
    const isKnown = (range || page.timeline?.gaps.length === 0) && lanes.some(lane => lane.kind === topic?.kind);
    if (!topic || isWhole || !isKnown)
        return null;
    const sums = addUpEvents(selection, range ?? [0, Infinity], topic.kind)
        .filter(sum => !test || test(sum.name)).slice(0, top);
    const aside = range ? 'In the range' : 'Chosen threads, from the timeline';
    return card(topic.title, aside, sums.length === 0 ? none() : table(`selected-${view}`, sums, [
        numberColumn('Time', sum => sum.seconds, columnScale('s', sums[0].seconds), 'Only the selected part'),
        numberColumn('Count', sum => sum.events, count, 'Includes those only partly within the selection'),
        textColumn('Name', 'name', sum => sum.name, sum => nameElement(sum.name)),
    ], { sorts: false }));
}
