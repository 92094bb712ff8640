// The entry point: builds the tabs and controls, and shows the view that the URL names.
import { changesView, verdictView } from './views/comparison.js';
import { controls, searchBox, showControls } from './views/controls.js';
import { buildDetails } from './views/details.js';
import { el, fill, hideTip, keyOf } from './base/dom.js';
import { flameView } from './views/flame.js';
import { functionsView } from './views/functions.js';
import { chosenFunction } from './widgets/names.js';
import { overviewView } from './views/overview.js';
import { page } from './data/page.js';
import { ranksView } from './views/ranks.js';
import { reportViews } from './views/reports.js';
import { SELECTION_KEYS, currentSelection } from './data/selection.js';
import { timelineView } from './timeline/timeline.js';
import { chosen, go, link, watchUrlState } from './base/url_state.js';

/**
 * @typedef {{ element: HTMLElement, update?: () => void }} Built
 *
 * @typedef {object} View
 * @property {string} name
 * @property {string} title
 * @property {boolean} exists Whether the profile has anything for it.
 * @property {('metric' | 'threads' | 'search')[]} controls
 * @property {string[]} keys Keys of the URL state. A change in one, or in the selection, rebuilds the view.
 * @property {() => Built} build Any other change is left to its update().
 */

const KEYS = [
    ['1 to 9', 'Open a view'], ['/', 'Search'], ['Esc', 'Close the function, or end the search or the range'],
    ['↑ ↓ ← →', 'Move in the flame graph and in tables'], ['Enter', 'Zoom to a frame; select the time in view'],
    ['Backspace', 'Zoom out of a frame'], ['W S A D', 'Zoom and pan the timeline'], ['T', 'Light or dark'],
];

const { comparison } = page;
const views = (comparison ? [verdictView(comparison), flameView, changesView(comparison)]
    : [overviewView, ranksView, flameView, functionsView, timelineView, ...reportViews]).filter(view => view.exists);

const tabs = el('nav', { 'aria-label': 'Views' });
const stage = el('main');
const details = el('section', { id: 'details', 'aria-label': 'The chosen function' });
const help = el('dialog', { click: () => help.close() }, el('h2', {}, 'Keys'),
    el('dl', {}, KEYS.flatMap(([key, purpose]) => [el('dt', {}, el('kbd', {}, key)), el('dd', {}, purpose)])),
    el('p', { class: 'note' }, `Made by tare ${page.version}. This page is one file, and uses no network.`));

/** @type {Built | undefined} */
let built;
/** @type {Record<string, string>} */
const shown = {};
/** @type {Map<string | undefined, number[]>} How far each view was scrolled when it was left. */
const offsets = new Map();

/**
 * Returns whether a part of the page is out of date, and marks it as up to date.
 * @param {string} part @param {string[]} keys
 */
function isStale(part, keys) {
    const before = shown[part];
    shown[part] = JSON.stringify([...SELECTION_KEYS, ...keys].map(chosen));
    return shown[part] !== before;
}

/** @param {View} view */
function showView(view) {
    const scrollers = () => [stage, stage.querySelector('.scroller')];
    offsets.set(stage.dataset.view, scrollers().map(element => element?.scrollTop ?? 0));
    hideTip();
    built = view.build();
    stage.dataset.view = view.name;
    fill(stage, built.element);
    scrollers().forEach((element, i) => element?.scrollTo(0, offsets.get(view.name)?.[i] ?? 0));
    fill(tabs, views.map(each =>
        link({ view: each.name }, { id: `view-${each.name}`, 'aria-current': each === view && 'page' }, each.title)));
}

/** @param {import('./data/selection.js').Selection} selection @param {number} fn */
function showDetails(selection, fn) {
    const hadFocus = details.contains(document.activeElement);
    details.hidden = fn < 0;
    fill(details, fn >= 0 && buildDetails(selection, fn));
    const hottest = details.querySelector('[data-hottest]'), listing = details.querySelector('.listing');
    if (hottest instanceof HTMLElement && listing && hottest.offsetTop > 0.8 * listing.clientHeight)
        listing.scrollTop = hottest.offsetTop - listing.clientHeight / 2;
    if (hadFocus)
        details.querySelector('a')?.focus({ preventScroll: true });
    else if (stage.contains(document.activeElement))
        document.activeElement?.closest('tr')?.scrollIntoView({ block: 'nearest' }); // The panel may cover it.
}

function render() {
    const view = views.find(each => each.name === chosen('view')) ?? views[0];
    const selection = currentSelection(), fn = chosenFunction(), focused = document.activeElement?.id;
    document.body.dataset.metric = page.dividesWall ? selection.metric.name : '';
    if (isStale('controls', ['view', 'search']))
        showControls(selection, view.controls);
    if (isStale('view', ['view', ...view.keys]))
        showView(view);
    if (isStale('details', ['function']))
        showDetails(selection, fn);
    built?.update?.();
    for (const anchor of stage.querySelectorAll('a[data-fn]'))
        anchor.classList.toggle('chosen', anchor.getAttribute('data-fn') === String(fn));
    if (focused && document.activeElement === document.body)
        document.getElementById(focused)?.focus({ preventScroll: true });
}

/** @param {boolean} isDark */
function setTheme(isDark) {
    document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
    built?.update?.();
}

function switchTheme() {
    setTheme(document.documentElement.dataset.theme !== 'dark');
}

/** @param {KeyboardEvent} event */
function press(event) {
    const { target } = event, key = keyOf(event);
    const view = views[Number(key) - 1], canvas = stage.querySelector('canvas[tabindex]');
    const isTyping = target instanceof HTMLInputElement || target instanceof HTMLSelectElement;
    const isModified = event.altKey || event.ctrlKey || event.metaKey;
    const isForPicture = /^([wasd+=-]|Arrow.*)$/.test(key) && !details.contains(document.activeElement);
    if (event.defaultPrevented || isModified || help.open || (isTyping && key !== 'Escape'))
        return;
    if (key === 'Escape') {
        go({ [target === searchBox ? 'search' : ['function', 'search'].find(chosen) ?? 'range']: '' });
        searchBox.blur();
    } else if (view) {
        go({ view: view.name });
    } else if (key === '/') {
        searchBox.focus();
    } else if (key === '?') {
        help.showModal();
    } else if (key === 't') {
        switchTheme();
    } else if (canvas instanceof HTMLElement && target !== canvas && isForPicture) {
        // A canvas gets its keys even if it has not been clicked.
        canvas.focus({ preventScroll: true });
        canvas.dispatchEvent(new KeyboardEvent('keydown', { key }));
    } else {
        return;
    }
    event.preventDefault();
}

const prefersDark = matchMedia('(prefers-color-scheme: dark)');
prefersDark.addEventListener('change', () => setTheme(prefersDark.matches));
setTheme(prefersDark.matches);
addEventListener('keydown', press);
const command = comparison?.sides.map(side => side.label).join(' → ') ?? page.run.command ?? '';
fill(document.body,
    el('header', { class: 'top' },
        el('span', { class: 'brand' }, 'tare'), tabs, el('span', { class: 'command', title: command }, command),
        el('button', { id: 'theme', 'aria-label': 'Theme', title: 'Light or dark (T)', click: switchTheme }, '◐'),
        el('button', { id: 'help', 'aria-label': 'Keys', title: 'Keys (?)', click: () => help.showModal() }, '?')),
    controls, stage, details, help);
watchUrlState(page.opening, render);
