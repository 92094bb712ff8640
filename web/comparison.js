// The views of `tare compare`: the verdict, and the rows that explain it.
import { link } from './address.js';
import { card, el, figure } from './dom.js';
import { columnScale, count, largestOf, signed } from './format.js';
import { functionLink, nameElement, searchTest } from './names.js';
import { answer, trustCard } from './overview.js';
import { page } from './page.js';
import { METRICS } from './states.js';
import { bar, numberColumn, pictureColumn, table, textColumn } from './table.js';

/** @typedef {import('./page.js').Comparison} Comparison */
/** @typedef {import('./page.js').Change} Change */
/** @typedef {import('./page.js').Side} Side */

const TOP = 8;
const TOPICS = /** @type {const} */ ({
    functions: 'Functions', waits: 'Waiting', gpu: 'Work on the GPU', zones: 'Zones',
});

/** @param {Comparison} comparison */
function sidesCard({ sides, unit }) {
    const hasWalls = sides.every(side => side.figures.wall !== null), varies = sides.some(side => side.runs > 1);
    const lengths = sides.map(({ figures }) => (hasWalls ? figures.wall : figures.spent) ?? 0);
    const scale = columnScale('s', largestOf(sides.map(side => side.figures.wall ?? 0)));
    /** @param {string} heading @param {keyof Side['figures']} key */
    const column = (heading, key, format = scale) => sides.some(side => side.figures[key] !== null) &&
        numberColumn(heading, (/** @type {Side} */ side) => side.figures[key] ?? NaN, format);
    return card('Side by side', varies && 'Means over the runs', el('div', { class: 'wide' }, table('sides', sides, [
        textColumn('', 'text', side => String.fromCharCode('A'.charCodeAt(0) + sides.indexOf(side))),
        pictureColumn(side => bar(lengths[sides.indexOf(side)] / largestOf(lengths), 0, 'accent')),
        column('Real', 'wall'), varies && column('Least', 'wallMin'), varies && column('Most', 'wallMax'),
        column('User', 'user'), column('System', 'system'), column('GPU', 'gpu'),
        !hasWalls && column('In all', 'spent', columnScale(unit, largestOf(lengths))),
        numberColumn('Runs', side => side.runs, count),
        textColumn('Profile', 'name', side => side.label,
            side => el('span', { class: 'name', title: side.label }, el('b', {}, side.label))),
    ], { sorts: false })));
}

/** @param {Comparison} comparison @param {string} id @param {Change[]} rows @param {boolean} sorts */
function changesTable({ sides: [a, b], unit: functionsUnit }, id, rows, sorts) {
    const unit = id === 'functions' ? functionsUnit : 's';
    const isTested = a.runs > 1 && b.runs > 1 || rows.some(row => row.significant); // Else "no" would be a guess.
    /** @param {Change} row */
    const change = row => (row.after ?? NaN) - (row.before ?? NaN);
    const scale = columnScale(unit, largestOf(rows.flatMap(row => [row.before ?? 0, row.after ?? 0])));
    const largest = largestOf(rows.map(row => Math.abs(change(row))));
    const hasCalls = rows.some(row => row.callsBefore || row.callsAfter);
    return el('div', { class: 'wide' }, table(id, rows, [
        pictureColumn(row => bar(Math.abs(change(row)) / largest, 0,
            `${change(row) > 0 ? 'more' : 'less'}-${row.significant || !isTested ? 3 : 1}`)),
        {
            ...numberColumn('Change', change, signed(scale)),
            cell: row => el(row.significant ? 'b' : 'span', {}, figure(change(row), signed(scale))),
        },
        isTested && textColumn('Significant', 'text', row => row.significant ? 'yes' : 'no'),
        numberColumn('Before', row => row.before ?? NaN, scale),
        numberColumn('After', row => row.after ?? NaN, scale),
        hasCalls && numberColumn('Calls before', row => row.callsBefore ?? NaN, count),
        hasCalls && numberColumn('Calls after', row => row.callsAfter ?? NaN, count),
        rows.some(row => row.kind) && textColumn('Kind', 'text', row => row.kind ?? ''),
        textColumn('Name', 'name', row => row.name, row => [
            row.fn >= 0 ? functionLink(row.fn, row.name) : nameElement(row.name),
            row.isIdle && el('span', { class: 'tag' }, 'idle'),
            row.presence && el('span', { class: 'tag' }, row.presence),
        ]),
        rows.some(row => row.object) && textColumn('For', 'text', row => row.object ?? ''),
        rows.some(row => row.place) && textColumn('Source', 'place', row => row.place ?? ''),
    ], { sorts }));
}

/**
 * @param {Comparison} comparison @param {(rows: Change[]) => Change[]} choose @param {boolean} isExcerpt
 */
function changeCards(comparison, choose, isExcerpt) {
    const { noun } = METRICS.find(metric => metric.name === page.opening.metric) ?? METRICS[0];
    return Object.entries(TOPICS).map(([topic, title]) => {
        const rows = choose(comparison.changes[/** @type {keyof TOPICS} */ (topic)]);
        return rows.length > 0 && card(title,
            el('span', {}, topic === 'functions' && `Self ${noun} · `, 'B against A',
                isExcerpt && [' · ', link({ view: 'changes' }, {}, 'All changes')]),
            changesTable(comparison, topic, rows, !isExcerpt));
    });
}

/** @param {Comparison} comparison @returns {import('./main.js').View} */
export function verdictView(comparison) {
    /** @param {Change[]} rows */
    const largest = rows => rows.filter(row => row.before !== row.after && !row.isIdle).slice(0, TOP);
    const build = () => ({
        element: el('div', { class: 'sheet narrow' }, answer(comparison.verdict), sidesCard(comparison),
            changeCards(comparison, largest, true), trustCard(comparison.remarks)),
    });
    return { name: 'overview', title: 'Overview', exists: true, controls: [], keys: [], build };
}

/** @param {Comparison} comparison @returns {import('./main.js').View} */
export function changesView(comparison) {
    const build = () => {
        const test = searchTest();
        /** @param {Change} row */
        const isFound = ({ name, object, place }) => !test || [name, object, place].some(text => text && test(text));
        const cards = changeCards(comparison, rows => rows.filter(isFound), false);
        const content = cards.some(Boolean) ? cards : el('p', { class: 'empty' }, 'No row matches.');
        return { element: el('div', { class: 'sheet' }, content) };
    };
    const exists = Object.values(comparison.changes).some(rows => rows.length > 0);
    return { name: 'changes', title: 'Changes', exists, controls: ['search'], keys: ['search', 'sort'], build };
}
