// What a thread can be doing, and the metrics that are made of it.
import { page } from './page.js';

/** @typedef {{ name: string, label: string, frame?: string }} State Its name is also its colour's. */

/** @type {State[]} */
export const STATES = [
    { name: 'cpu', label: 'On CPU' },
    { name: 'runnable', label: 'Runnable', frame: '[waiting for a core]' },
    { name: 'lock', label: 'Lock', frame: '[waiting for a lock]' },
    { name: 'io', label: 'I/O', frame: '[waiting for I/O]' },
    { name: 'sleep', label: 'Sleep', frame: '[sleeping]' },
    { name: 'join', label: 'Join', frame: '[waiting to join]' },
    { name: 'gpu-wait', label: 'Waiting for the GPU', frame: '[waiting for the GPU]' },
    { name: 'other', label: 'Other wait', frame: '[waiting]' },
    { name: 'gpu', label: 'On the GPU' },
];

/** @param {string} name */
export function stateNamed(name) {
    return STATES.findIndex(state => state.name === name);
}

/** @param {string} name */
export function measureNamed(name) {
    return page.measures.findIndex(measure => measure.name === name);
}

const BLOCKED = page.run.origin ? -1 : measureNamed('blocked');
const measureStates = page.measures.map(({ name }) => page.run.origin ? 0 : Math.max(stateNamed(name), 0));
const waitStates = page.waitKinds.map(kind => stateNamed(kind === 'gpu' ? 'gpu-wait' : kind));

/** @param {number} wait A kind. */
export function stateOfWait(wait) {
    return waitStates[wait];
}

/** @param {import('./page.js').Costs} costs @param {number} row */
export function stateOfCost(costs, row) {
    return costs.measure[row] === BLOCKED ? waitStates[costs.wait[row]] : measureStates[costs.measure[row]];
}

/**
 * @typedef {object} Metric
 * @property {string} name As --metric takes it.
 * @property {string} label
 * @property {string} noun
 * @property {string} unit
 * @property {boolean[]} includes Each measure.
 */

/** @param {string} name @param {string} label @param {string} noun @returns {Metric} */
function timeMetric(name, label, noun, parts = [name]) {
    return { name, label, noun, unit: 's', includes: page.measures.map(each => parts.includes(each.name)) };
}

export const WAITING = timeMetric('blocked', 'Waiting', 'waiting');

function listMetrics() {
    if (page.run.origin && page.measures.length > 0)
        return page.measures.map(({ name, unit }) => ({ ...timeMetric(name, name, name), unit }));
    const spent = new Set(page.costs.measure.filter((_, row) => page.costs.value[row] > 0));
    for (const measure of page.comparison ? page.earlierCosts.measure : [])
        spent.add(measure);
    /** @param {string} name */
    const has = name => spent.has(measureNamed(name)) || page.opening.metric === name;
    return [
        timeMetric('cpu', 'CPU', 'CPU time'),
        has('blocked') && WAITING,
        page.opening.metric === 'runnable' && timeMetric('runnable', 'Runnable', 'waiting for a core'),
        (has('blocked') || has('runnable') || has('wall')) &&
            timeMetric('wall', 'Both', 'wall time', ['cpu', 'runnable', 'blocked']),
        has('gpu') && timeMetric('gpu', 'GPU', 'GPU time'),
    ].filter(metric => metric !== false);
}

/** The first is the default. */
export const METRICS = listMetrics();
