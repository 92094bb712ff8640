// Numbers as people read them, and as the terminal writes them.

const TIME_UNITS = /** @type {const} */ ([['s', 1], ['ms', 1e-3], ['µs', 1e-6], ['ns', 1e-9]]);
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

/** @param {number} seconds */
function unitFor(seconds) {
    return TIME_UNITS.find(([, size]) => seconds >= 0.9995 * size) ?? TIME_UNITS[seconds ? 3 : 0];
}

/**
 * Three digits.
 * @param {number} seconds
 */
export function duration(seconds) {
    const [unit, size] = unitFor(seconds);
    const value = seconds / size;
    return `${value.toFixed(value >= 99.95 || value === 0 ? 0 : value >= 9.995 ? 1 : 2)} ${unit}`;
}

/**
 * Writes times in the unit of the largest, with enough decimals to tell steps apart.
 * @param {number} largest @param {number} step
 * @returns {(seconds: number) => string}
 */
export function timeScale(largest, step) {
    const [unit, size] = unitFor(largest);
    const decimals = step > 0 ? Math.min(Math.max(Math.ceil(-Math.log10(step / size) - 1e-9), 0), 9) : 0;
    return seconds => `${(seconds / size).toFixed(decimals)} ${unit}`;
}

/**
 * For a column, so that all its rows have one unit and as many decimals.
 * @param {string} unit @param {number} largest @param {number} grain What one sample stands for.
 */
export function columnScale(unit, largest, grain = 0) {
    return unit === 's' ? timeScale(largest, Math.min(Math.max(largest / 1000, grain), largest / 10)) : count;
}

/**
 * For an amount that stands alone.
 * @param {string} unit
 * @returns {(value: number) => string}
 */
export function amountIn(unit) {
    return unit === 's' ? duration : value => `${count(value)} ${unit}`;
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
 * Passes over unknown values, and is 0 without any.
 * @param {Iterable<number>} values
 */
export function largestOf(values) {
    let largest = 0;
    for (const value of values)
        largest = value > largest ? value : largest;
    return largest;
}
