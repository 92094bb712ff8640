// All that the reader has chosen lives in the address, after the #, so that Back and links work.
import { el } from './dom.js';

/** @typedef {Record<string, string | undefined>} Changes Undefined or empty takes a key out. */

const WRITE_DELAY_MS = 200; // Browsers refuse to replace the address as often as a wheel turns.

let current = new URLSearchParams(location.hash.slice(1));
let pendingWrite = 0;
let listener = () => {};

/** @param {string} key */
export function chosen(key) {
    return current.get(key) ?? '';
}

/**
 * A stretch of time, if the key holds a sound one.
 * @param {string} key
 */
export function chosenPeriod(key) {
    const [from, to] = chosen(key).split('_').map(Number);
    return from >= 0 && to > from && Number.isFinite(to) ? [from, to] : null;
}

/** @param {readonly number[]} range */
export function periodText(range) {
    return range.map(seconds => Number(seconds.toFixed(9))).join('_');
}

/** @param {Changes} changes */
function changed(changes) {
    const next = new URLSearchParams(current);
    for (const [key, value] of Object.entries(changes)) {
        if (value)
            next.set(key, value);
        else
            next.delete(key);
    }
    return next;
}

function write() {
    clearTimeout(pendingWrite);
    history.replaceState(null, '', `#${current}`);
}

/**
 * A step that Back undoes.
 * @param {Changes} changes
 */
export function go(changes) {
    const next = changed(changes);
    if (String(next) === String(current))
        return;
    write();
    current = next;
    history.pushState(null, '', `#${current}`);
    listener();
}

/**
 * A change too small for a step of its own, such as one letter of a search.
 * @param {Changes} changes
 */
export function adjust(changes) {
    current = changed(changes);
    clearTimeout(pendingWrite);
    pendingWrite = setTimeout(write, WRITE_DELAY_MS);
    listener();
}

/** @param {Changes} opening Used if the address is empty. @param {() => void} onChange */
export function watchAddress(opening, onChange) {
    if (!location.hash)
        current = changed(opening);
    listener = onChange;
    addEventListener('popstate', () => {
        clearTimeout(pendingWrite);
        current = new URLSearchParams(location.hash.slice(1));
        listener();
    });
    listener();
}

/**
 * @param {Changes} changes @param {import('./dom.js').Attributes} attributes
 * @param {...(import('./dom.js').Child | import('./dom.js').Child[])} children
 */
export function link(changes, attributes, ...children) {
    const anchor = el('a', { href: `#${changed(changes)}`, ...attributes }, ...children);
    // The rest of the address may have changed since, and a new tab should open with it.
    anchor.addEventListener('pointerdown', () => anchor.setAttribute('href', `#${changed(changes)}`));
    anchor.addEventListener('click', event => {
        if (event.ctrlKey || event.metaKey || event.shiftKey)
            return;
        event.preventDefault();
        go(changes);
    });
    return anchor;
}

/**
 * Buttons, of which one is pressed, for a key of the address.
 * @param {string} key @param {string} pressed @param {[string, string, string?][]} options
 *     Each a value, its label, and perhaps an explanation.
 * @param {Changes} [also]
 */
export function switches(key, pressed, options, also) {
    return el('div', { class: 'switches', role: 'group', 'aria-label': key },
        options.map(([value, label, title]) => el('button', {
            id: `${key}-${value || 'default'}`,
            title,
            'aria-pressed': String(value === pressed),
            click: () => go({ ...also, [key]: value }),
        }, label)));
}
