// A table that sorts by any column, and makes its rows only as the reader nears them.
import { el, figure } from '../base/dom.js';
import { chosen, go } from '../base/url_state.js';

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} heading
 * @property {string} [title] What it means.
 * @property {'number' | 'text' | 'name' | 'place' | 'picture'} kind
 * @property {(row: Row) => number | string} value To sort by. NaN is unknown.
 * @property {(row: Row) => import('../base/dom.js').Child | import('../base/dom.js').Child[]} cell
 */

const ROWS_AT_ONCE = 100;

/**
 * @template Row
 * @param {string} heading @param {(row: Row) => number} value
 * @param {(value: number) => string} format @param {string} [title]
 * @returns {Column<Row>}
 */
export function numberColumn(heading, value, format, title) {
    return { heading, title, kind: 'number', value, cell: row => figure(value(row), format) };
}

/**
 * @template Row
 * @param {string} heading @param {Column<Row>['kind']} kind @param {(row: Row) => string} value
 * @param {Column<Row>['cell']} [cell]
 * @returns {Column<Row>}
 */
export function textColumn(heading, kind, value, cell = value) {
    return { heading, kind, value, cell };
}

/**
 * @template Row
 * @param {Column<Row>['cell']} cell
 * @returns {Column<Row>}
 */
export function pictureColumn(cell, heading = '') {
    return { heading, kind: 'picture', value: () => NaN, cell };
}

/**
 * Returns a bar with an optional paler one behind it. Both lengths are fractions of the cell.
 * @param {number} length
 */
export function bar(length, behind = 0, color = 'metric') {
    return el('span', { class: 'bar', '--length': length || 0, '--behind': behind || 0, '--color': `var(--${color})` });
}

/**
 * Sorts numbers in descending order and texts in ascending order. Unknown values always come last.
 * @template Row
 * @param {Row[]} rows @param {Column<Row>} column @param {boolean} isReversed
 */
function sorted(rows, column, isReversed) {
    const keyed = rows.map(row => ({ row, key: column.value(row) }));
    const direction = (typeof keyed[0]?.key === 'string') === isReversed ? -1 : 1;
    keyed.sort((a, b) => Number(Number.isNaN(a.key)) - Number(Number.isNaN(b.key)) ||
        direction * (Number(a.key > b.key) - Number(a.key < b.key)));
    return keyed.map(each => each.row);
}

/**
 * @template Row
 * @param {string} id @param {Column<Row>} column
 */
function sortingHeading(id, column) {
    const key = `${id}.${column.heading}`;
    const isSorted = chosen('sort') === key, isReversed = chosen('sort') === `-${key}`;
    const order = (column.kind === 'number') === isSorted ? 'descending' : 'ascending';
    return el('th', { class: column.kind, title: column.title, 'aria-sort': (isSorted || isReversed) && order },
        column.heading && column.kind !== 'picture'
            ? el('button', { id: `sort-${key}`, click: () => go({ sort: isSorted ? `-${key}` : key }) }, column.heading)
            : column.heading);
}

/**
 * Up and down move between the rows' links.
 * @param {KeyboardEvent} event
 */
function moveFocus(event) {
    const row = /** @type {Element} */ (event.target).closest('tr');
    const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
    if (next?.querySelector('a')) {
        event.preventDefault();
        next.querySelector('a')?.focus();
    }
}

/**
 * @template Row
 * @param {string} id @param {Row[]} rows @param {(Column<Row> | false)[]} wanted
 */
export function table(id, rows, wanted, { sorts = true } = {}) {
    const columns = wanted.filter(column => column !== false);
    const by = sorts && columns.find(column => chosen('sort').replace(/^-/, '') === `${id}.${column.heading}`);
    const ordered = by ? sorted(rows, by, chosen('sort').startsWith('-')) : rows;
    const body = el('tbody', { keydown: moveFocus });
    const nearEnd = new IntersectionObserver(entries => entries.some(entry => entry.isIntersecting) && addRows());
    function addRows() {
        nearEnd.disconnect();
        for (const row of ordered.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE))
            body.append(el('tr', {}, columns.map(({ kind, cell }) =>
                el('td', { class: kind }, kind === 'name' ? el('div', {}, cell(row)) : cell(row)))));
        if (body.rows.length < ordered.length)
            [...body.rows].slice(-ROWS_AT_ONCE / 4).forEach(row => nearEnd.observe(row));
    }
    addRows();
    return el('table', { id, '--name-width': `${100 / columns.filter(column => column.kind === 'name').length}%` },
        el('thead', {}, el('tr', {}, columns.map(column => sorts ? sortingHeading(id, column)
            : el('th', { class: column.kind, title: column.title }, column.heading)))),
        body);
}
