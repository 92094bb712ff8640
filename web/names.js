// Functions' names, kept readable however long C++ makes them.
import { chosen, link } from './address.js';
import { el } from './dom.js';
import { page } from './page.js';

const TOKEN = /\(anonymous namespace\)|operator ?(?:\(\)|[<>=!-]+\*?|[\w ]+)|->|::|\w+|[^]/g;
const SHORT_BRACKETS = 22; // Up to this length they stay, and tell overloads apart.

/** @typedef {{ word: string, brackets: string[] }} Part Of a name, between two :: */

/** @type {Set<string> | undefined} */
let functionNames;

/**
 * Whether words before the brackets are a return type. In a zone's name, such as "load level(3)", they are not.
 * @param {string} name
 */
function mayHaveReturnType(name) {
    functionNames ??= new Set(page.functions.map(fn => fn.name));
    return name.includes(')') && (name.includes('>(') || functionNames.has(name));
}

/**
 * Without the return type and anonymous namespaces. Anything but a well-formed C++ name is one word.
 * @param {string} name
 * @returns {Part[]}
 */
function split(name) {
    const whole = [{ word: name, brackets: [] }];
    if (!/^[\w(].*(::|\))/.test(name))
        return whole;
    /** @type {Part[]} */
    let parts = [{ word: '', brackets: [] }];
    let depth = 0, braces = 0, hasParameters = false;
    for (const token of name.match(TOKEN) ?? []) {
        const part = parts[parts.length - 1];
        braces += Number(token === '{') - Number(token === '}');
        if (!braces && (token === '<' || token === '(') && depth++ === 0) {
            part.brackets.push('');
            hasParameters ||= token === '(' && part.word !== 'decltype ';
        }
        if (depth > 0) {
            part.brackets[part.brackets.length - 1] += token;
            depth -= Number(!braces && (token === '>' || token === ')'));
        } else if (token === '::' && !braces) {
            parts.push({ word: '', brackets: [] });
        } else if (token === ' ' && !braces && !hasParameters && mayHaveReturnType(name)) {
            parts = [{ word: '', brackets: [] }];
        } else if (part.brackets.length) {
            part.brackets[part.brackets.length - 1] += token;
        } else {
            part.word += token;
        }
    }
    const named = parts.filter(part => part.word !== '(anonymous namespace)');
    return depth === 0 && named.length > 0 && named.every(part => part.word) ? named : whole;
}

/** @param {Part} part */
function briefBrackets(part) {
    return part.brackets.map(text =>
        text.length <= SHORT_BRACKETS ? text : text.replace(/^(.).*([>)])/, '$1…$2')).join('');
}

/** @param {Part} part */
function brief(part) {
    return part.word + briefBrackets(part);
}

/**
 * Its last word stands out, and the rest gives way first.
 * @param {string} name
 */
export function nameElement(name) {
    const parts = split(name);
    const last = parts[parts.length - 1];
    const scope = parts.slice(0, -1).map(part => `${brief(part)}::`).join('');
    return el('span', { class: 'name', title: name },
        scope && el('span', { class: 'faint' }, scope), el('b', {}, last.word),
        last.brackets.length > 0 && el('span', { class: 'faint' }, briefBrackets(last)));
}

/** @type {Map<string, string[]>} */
const spellings = new Map();

/**
 * The fullest spelling that has no more than so many characters.
 * @param {string} name @param {number} room
 */
export function fitName(name, room) {
    if (name.length <= room)
        return name;
    let known = spellings.get(name);
    if (!known) {
        const parts = split(name), words = parts.map(part => part.word);
        known = [parts.map(brief), words, words.slice(-2), words.slice(-1)].map(each => each.join('::'));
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
 * Whether a text has the reader's search in it, in either case. A * stands for anything.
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
 * @param {(text: string) => boolean} test @param {import('./page.js').Fn} fn
 */
export function functionMatches(test, fn) {
    return test(fn.name) || test(fn.place) || test(fn.module ?? '') || (fn.aliases ?? []).some(test);
}
