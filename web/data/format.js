// Numbers as people read them, and as the terminal writes them.
import { page } from './page.js';

const whole = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });

/** @param {number} number */
export function count(number) {
    return Number.isInteger(number) || Math.abs(number) >= 1000 ? whole.format(number) : number.toFixed(2);
}

/** @param {number} number @param {string} noun */
export function counted(number, noun) {
    return `${count(number)} ${noun}${number === 1 ? '' : 's'}`;
}

/** @param {number} value */
export function number(value) {
    const size = Math.abs(value);
    return size >= 1e15 || (size < 1e4 && !Number.isInteger(size)) ? String(Number(value.toPrecision(5)))
                                                                   : count(value);
}

/** @param {number} fraction */
export function percent(fraction) {
    return fraction > 0 && fraction < 0.0005 ? '<0.1%' : `${(100 * fraction).toFixed(1)}%`;
}

/** @param {string} text */
export function capitalized(text) {
    return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * Returns how amounts in `unit` are written, or undefined for a count.
 * @param {string} unit
 */
function formatOf(unit) {
    return page.units.find(format => format.unit === unit);
}

const TIME = /** @type {import('./page.js').UnitFormat} */ (formatOf('s'));

/** @param {import('./page.js').UnitFormat} format @param {number} amount */
function stepFor({ steps }, amount) {
    return steps.find(({ perUnit }) => amount === 0 ? perUnit <= 1 : amount * perUnit < 999.5) ??
        steps[steps.length - 1];
}

/**
 * Three digits, as unit_format_amount() writes them.
 * @param {import('./page.js').UnitFormat} format @param {number} amount
 */
function inSteps(format, amount) {
    const step = stepFor(format, amount), value = amount * step.perUnit;
    const isWhole = value === 0 || value >= 99.95 || (format.isWhole && step === format.steps[0]);
    return `${value.toFixed(isWhole ? 0 : value >= 9.995 ? 1 : 2)} ${step.symbol}`;
}

/** @param {number} seconds */
export function duration(seconds) {
    return inSteps(TIME, seconds);
}

/**
 * Writes times in the unit of the largest, with enough decimals to tell steps apart.
 * @param {number} largest @param {number} step
 * @returns {(seconds: number) => string}
 */
export function timeScale(largest, step) {
    const { symbol, perUnit } = stepFor(TIME, largest);
    const decimals = step > 0 ? Math.min(Math.max(Math.ceil(-Math.log10(step * perUnit) - 1e-9), 0), 9) : 0;
    return seconds => `${(seconds * perUnit).toFixed(decimals)} ${symbol}`;
}

/**
 * Returns a formatter for a cell. A count has no unit there, since the heading gives it.
 * @param {string} unit
 * @returns {(value: number) => string}
 */
export function cellIn(unit) {
    const format = formatOf(unit);
    return format ? value => inSteps(format, value) : count;
}

/**
 * Returns a formatter for a column. All its times have the same unit and number of decimals.
 * @param {string} unit @param {number} largest @param {number} grain What one sample stands for.
 */
export function columnScale(unit, largest, grain = 0) {
    return unit === TIME.unit ? timeScale(largest, Math.min(Math.max(largest / 1000, grain), largest / 10))
                              : cellIn(unit);
}

/**
 * Returns a formatter that always writes the unit, for an amount outside a table.
 * @param {string} unit
 * @returns {(value: number) => string}
 */
export function amountIn(unit) {
    return formatOf(unit) ? cellIn(unit) : value => `${count(value)} ${unit}`;
}

/**
 * @param {(value: number) => string} format
 * @returns {(value: number) => string}
 */
export function signed(format) {
    return value => (value > 0 ? '+' : value < 0 ? '−' : '') + format(Math.abs(value));
}

/** @param {readonly number[]} range */
export function period([from, to]) {
    const format = timeScale(to, (to - from) / 100);
    return `${format(from)} – ${format(to)}`;
}

/**
 * Returns the largest of the known values, or 0 if there is none.
 * @param {Iterable<number>} values
 */
export function largestOf(values) {
    let largest = 0;
    for (const value of values)
        largest = value > largest ? value : largest;
    return largest;
}
