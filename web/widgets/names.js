// Functions' names, kept readable however long C++ makes them.
import { el } from '../base/dom.js';
import { page } from '../data/page.js';
import { chosen, link } from '../base/url_state.js';

/** The names that src/page/names.c has taken apart. */
const partsByName = new Map(page.names.map(([key, parts]) =>
    [typeof key === 'number' ? page.functions[key].name : key, parts]));

/**
 * Anything but a C++ name is one word.
 * @param {string} name
 * @returns {import('../data/page.js').NamePart[]}
 */
function partsOf(name) {
    return partsByName.get(name) ?? [[name, '']];
}

/**
 * Returns an element with the name's last part in bold. The other parts are shortened first.
 * @param {string} name
 */
export function nameElement(name) {
    const parts = partsOf(name);
    const [word, brackets] = parts[parts.length - 1];
    const scope = parts.slice(0, -1).map(part => `${part.join('')}::`).join('');
    return el('span', { class: 'name', title: name },
        scope && el('span', { class: 'faint' }, scope), el('b', {}, word),
        brackets && el('span', { class: 'faint' }, brackets));
}

/** @type {Map<string, string[]>} */
const spellings = new Map();

/**
 * Returns the longest form of `name` that has at most `room` characters.
 * @param {string} name @param {number} room
 */
export function fitName(name, room) {
    if (name.length <= room)
        return name;
    let known = spellings.get(name);
    if (!known) {
        const parts = partsOf(name), words = parts.map(([word]) => word);
        known = [parts.map(part => part.join('')), words, words.slice(-2), words.slice(-1)]
            .map(each => each.join('::'));
        spellings.set(name, known);
    }
    return known.find(text => text.length <= room) ?? `${known[3].slice(0, room - 1)}…`;
}

/** The function that the reader has chosen, or -1. */
export function chosenFunction() {
    const fn = Number(chosen('function') || NaN);
    return page.functions[fn]?.name ? fn : -1;
}

/** @param {number} fn */
export function functionLink(fn, name = page.functions[fn].name) {
    return link({ function: String(fn) }, { 'data-fn': fn, class: 'function' }, nameElement(name));
}

/**
 * Returns a test for the current search, or null if there is none. It ignores case, and * is a wildcard.
 * @returns {((text: string) => boolean) | null}
 */
export function searchTest() {
    const pieces = chosen('search').trim().toLowerCase().split('*').filter(Boolean);
    if (pieces.length === 0)
        return null;
    return text => {
        const lower = text.toLowerCase();
        let at = 0;
        return pieces.every(piece => {
            const found = lower.indexOf(piece, at);
            at = found + piece.length;
            return found >= 0;
        });
    };
}

/**
 * @param {(text: string) => boolean} test @param {import('../data/page.js').Fn} fn
 */
export function functionMatches(test, fn) {
    return test(fn.name) || test(fn.place) || test(fn.module ?? '') || (fn.aliases ?? []).some(test);
}
