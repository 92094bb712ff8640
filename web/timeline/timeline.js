// The timeline: each thread's states, stacks, zones, calls and values, and the GPU's streams.
import { functionFigures } from '../data/aggregate.js';
import { card, el, hideTip, keyOf, legend, notes, showTip } from '../base/dom.js';
import { functionColumns } from '../views/functions.js';
import { searchTest } from '../widgets/names.js';
import { page } from '../data/page.js';
import { currentSelection, threadOrder, threadName } from '../data/selection.js';
import { selectionCard } from '../views/selection_tables.js';
import { lanes, trackName } from '../data/spans.js';
import { STATES, stateOfWait } from '../data/states.js';
import { spanStrip, stackStrip, valueStrip } from './strips.js';
import { Surface, scroller } from '../widgets/surface.js';
import { table } from '../widgets/table.js';
import { currentWindow, pan, ticks, zoom } from './time_window.js';
import { chosen, go, link, periodText } from '../base/url_state.js';

/** @typedef {import('./strips.js').Strip} Strip */
/** @typedef {{ label: import('../base/dom.js').Child, strips: Strip[], startsGroup: boolean }} Band */

const GROUP_GAP_PX = 10, BAND_GAP_PX = 3, LEAST_DRAG_PX = 4, TOP_ROWS = 8;
const OPEN_THREADS = 8; // With more, the stacks of all but the first start folded.
const KIND_LABELS = { zones: 'Zones', calls: 'Timed calls', 'gpu calls': 'GPU calls' };

/** @param {import('../data/spans.js').Lane} lane @param {boolean} startsOpen @returns {Band} */
function threadBand(lane, startsOpen) {
    const flipped = chosen('fold').split('.').filter(Boolean), id = String(lane.thread);
    const isOpen = startsOpen !== flipped.includes(id), name = threadName(page.threads[lane.thread]);
    const fold = (flipped.includes(id) ? flipped.filter(each => each !== id) : [...flipped, id]).join('.');
    return {
        label: el('button', {
            id: `fold-${id}`, title: name, 'aria-expanded': String(isOpen), click: () => go({ fold }),
        }, name),
        strips: lane.rows.flatMap(row => [spanStrip(row, lane.kind), ...isOpen ? [stackStrip(row)] : []]),
        startsGroup: true,
    };
}

/**
 * Devices come first, and then each thread with its lanes.
 * @param {import('../data/selection.js').Selection} selection
 * @returns {Band[]}
 */
function listBands({ includes }) {
    /** @param {import('../data/spans.js').Lane} lane */
    const place = lane => lane.stream ? -1 : threadOrder[lane.thread];
    const shown = lanes.filter(lane => lane.stream || includes[lane.thread]).sort((a, b) => place(a) - place(b));
    /** @param {import('../data/spans.js').Row} row */
    const nameOf = row => trackName(row.tracks[0]);
    const threads = shown.filter(lane => lane.kind === 'stacks');
    return shown.flatMap((lane, i) => {
        const { kind, rows } = lane;
        if (kind === 'stacks')
            return [threadBand(lane, threads.length <= OPEN_THREADS || lane === threads[0])];
        const startsGroup = kind === 'stream' || i === 0 || place(shown[i - 1]) !== place(lane);
        const owner = startsGroup ? `${threadName(page.threads[lane.thread])}: ` : '';
        if (kind === 'values')
            return rows.map(row => ({ label: owner + nameOf(row), strips: [valueStrip(row)], startsGroup }));
        const label = kind === 'stream' ? el('b', {}, lane.stream) : owner + KIND_LABELS[kind];
        return [{ label, strips: rows.map(row => spanStrip(row, kind)), startsGroup }];
    });
}

function statesSeen() {
    const seen = new Set([0, ...[...new Set(page.tracks.wait)].map(stateOfWait)]);
    return legend(STATES.flatMap(({ name, label }, state) => seen.has(state) ? [[name, label]] : []));
}

/** @param {import('../data/selection.js').Selection} selection */
function rangeSummary(selection) {
    const { range, metric } = selection, { rows: all, self } = functionFigures(selection);
    const rows = all.slice(0, TOP_ROWS).filter(fn => self[fn] > 0), columns = functionColumns(selection, rows);
    return el('aside', { class: 'range', 'aria-label': 'The selected range' },
        card(range ? 'In this range' : 'In the whole run', link({ view: 'flame' }, {}, 'Flame graph'),
            rows.length > 0 ? table('selected-functions', rows, [columns.self, columns.name], { sorts: false })
                            : notes([`No ${metric.label}.`])),
        ['zones', 'timed', 'gpu'].map(view => selectionCard(selection, view, TOP_ROWS)),
        notes([!range && 'Drag across the timeline, and the other views narrow to that range.']),
        notes(['In a gap, a thread was waiting for a core, or was not seen.', ...page.timeline?.gaps ?? []]));
}

class Timeline {
    constructor() {
        this.selection = currentSelection();
        /** @type {{ strip: Strip, top: number }[]} */
        this.placed = [];
        /** @type {{ x: number, time: number, range: number[]? }?} */
        this.drag = null;
        this.surface = new Surface({
            id: 'timeline', tabindex: 0, role: 'application',
            'aria-label': 'Timeline. Left and right pan, plus and minus zoom, Enter selects what is in view.',
            pointerdown: event => this.startDrag(event),
            pointermove: event => this.move(event),
            pointerup: event => this.endDrag(event),
            pointercancel: () => this.drag = null,
            wheel: event => this.turnWheel(event, event.ctrlKey || event.metaKey),
            keydown: event => this.press(event),
        }, () => this.paint());
        this.ruler = new Surface({
            id: 'ruler', title: 'Drag to pan, and scroll to zoom',
            pointerdown: event => this.ruler.canvas.setPointerCapture(event.pointerId),
            pointermove: event => event.buttons && pan(-event.movementX / this.ruler.width),
            wheel: event => this.turnWheel(event, true),
        }, () => this.paintRuler());
        const labels = el('div', { class: 'labels' });
        this.scroller = scroller(this.surface, labels);
        this.scroller.setHeight(this.place(listBands(this.selection), labels));
        const { range } = this.selection;
        this.element = el('div', { class: 'beside' },
            el('div', { class: 'stage' },
                el('div', { class: 'options' },
                    el('div', { class: 'switches' },
                        el('button', { id: 'zoom-out', 'aria-label': 'Zoom out', click: () => zoom(2) }, '−'),
                        el('button', { id: 'zoom-in', 'aria-label': 'Zoom in', click: () => zoom(0.5) }, '+'),
                        el('button', { id: 'zoom-all', click: () => go({ window: '' }) }, 'Whole run'),
                        range && el('button', { id: 'zoom-range', click: () => go({ window: periodText(range) }) },
                            'Range')),
                    el('span', { class: 'end' }, statesSeen())),
                el('div', { class: 'ruler' }, this.ruler.canvas),
                this.scroller.element,
                el('div', { class: 'status faint' },
                    'Drag to select · Ctrl + scroll, or W and S, to zoom · Shift + scroll, or A and D, to pan')),
            rangeSummary(this.selection));
    }

    /** @param {Band[]} bands @param {HTMLElement} labels @returns {number} The height of them all. */
    place(bands, labels) {
        let top = 0;
        for (const { label, strips, startsGroup } of bands) {
            top += startsGroup && top > 0 ? GROUP_GAP_PX : BAND_GAP_PX;
            labels.append(el('div', { '--top': `${top}px` }, label));
            for (const strip of strips) {
                this.placed.push({ strip, top });
                top += strip.height;
            }
        }
        return top + GROUP_GAP_PX;
    }

    update() {
        this.surface.repaint();
        this.ruler.repaint();
    }

    /** @returns {import('./strips.js').Viewport} */
    viewport(surface = this.surface) {
        const [from, to] = currentWindow();
        return { surface, from, to, pixel: (to - from) / (surface.width || 1), test: searchTest() };
    }

    /** @param {import('./strips.js').Viewport} viewport */
    rangeInPixels({ from, pixel, surface }) {
        return (this.drag?.range ?? this.selection.range)
            ?.map(time => Math.round(Math.min(Math.max((time - from) / pixel, -1), surface.width + 1)));
    }

    paint() {
        const viewport = this.viewport(), { surface } = this, { width, height } = surface;
        const scrolled = this.scroller.element.scrollTop;
        for (const { x } of ticks(viewport))
            surface.fill('grid', x, 0, 1, height);
        for (const { strip, top } of this.placed)
            if (top + strip.height > scrolled && top < scrolled + height)
                strip.paint(viewport, top - scrolled);
        const edges = this.rangeInPixels(viewport);
        if (edges) {
            surface.fill('veil', 0, 0, edges[0], height);
            surface.fill('veil', edges[1], 0, width - edges[1], height);
            edges.forEach(x => surface.fill('accent', x, 0, 1, height));
        }
    }

    paintRuler() {
        const { ruler } = this, viewport = this.viewport(ruler), edges = this.rangeInPixels(viewport);
        for (const { x, label } of ticks(viewport)) {
            ruler.fill('line', x, ruler.height / 3, 1, ruler.height);
            if (x + (label.length + 1) * ruler.letterWidth < ruler.width)
                ruler.write('faint', label, x + 5, ruler.height / 2 + 1);
        }
        if (edges)
            ruler.fill('accent', edges[0], ruler.height - 3, edges[1] - edges[0] + 1, 3);
    }

    /** @param {MouseEvent} event */
    timeAt({ offsetX }) {
        const { from, to, pixel } = this.viewport();
        return Math.min(Math.max(from + offsetX * pixel, from), to);
    }

    /** @param {MouseEvent} event */
    hitAt(event) {
        const y = event.offsetY + this.scroller.element.scrollTop;
        const under = this.placed.find(({ strip, top }) => top <= y && y < top + strip.height);
        return under?.strip.hit(this.viewport(), this.timeAt(event), y - under.top);
    }

    /** @param {PointerEvent} event */
    startDrag(event) {
        if (event.button !== 0)
            return;
        this.surface.canvas.setPointerCapture(event.pointerId);
        this.drag = { x: event.offsetX, time: this.timeAt(event), range: null };
    }

    /** @param {PointerEvent} event */
    move(event) {
        const { drag } = this;
        if (!drag) {
            showTip(event, this.hitAt(event)?.tip ?? []);
        } else if (drag.range || Math.abs(event.offsetX - drag.x) >= LEAST_DRAG_PX) {
            drag.range = [drag.time, this.timeAt(event)].sort((a, b) => a - b);
            hideTip();
            this.update();
        }
    }

    /**
     * A drag selects a range. A click selects a function or a zone's range, or else clears the range.
     * @param {PointerEvent} event
     */
    endDrag(event) {
        const { drag } = this;
        if (!drag)
            return;
        this.drag = null;
        const hit = drag.range ? { fn: -1, range: drag.range } : this.hitAt(event);
        go(hit && hit.fn >= 0 ? { function: String(hit.fn) } : { range: hit?.range && periodText(hit.range) });
    }

    /** @param {WheelEvent} event @param {boolean} zooms */
    turnWheel(event, zooms) {
        const { deltaX, deltaY, shiftKey, offsetX } = event, { width } = this.surface;
        if (shiftKey || Math.abs(deltaX) > Math.abs(deltaY))
            pan((deltaX || deltaY) / width);
        else if (zooms)
            zoom(2 ** (Math.max(Math.min(deltaY, 50), -50) / 100), offsetX / width);
        else
            return;
        event.preventDefault();
    }

    /** @param {KeyboardEvent} event */
    press(event) {
        /** @type {[string[], () => void][]} */
        const actions = [
            [['a', 'ArrowLeft'], () => pan(-0.15)],
            [['d', 'ArrowRight'], () => pan(0.15)],
            [['w', '+', '='], () => zoom(2 / 3)],
            [['s', '-'], () => zoom(3 / 2)],
            [['Enter'], () => go({ range: periodText(currentWindow()) })],
        ];
        const action = actions.find(([keys]) => keys.includes(keyOf(event)));
        if (action && !event.altKey && !event.ctrlKey && !event.metaKey) {
            event.preventDefault();
            action[1]();
        }
    }
}

/** @type {import('../main.js').View} */
export const timelineView = {
    name: 'timeline',
    title: 'Timeline',
    exists: lanes.length > 0,
    controls: ['metric', 'threads', 'search'],
    keys: ['fold'],
    build: () => new Timeline(),
};
