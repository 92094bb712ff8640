// Builds elements. Text goes in only as text nodes, so that no name is ever read as markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => void)>} Attributes */

/**
 * An attribute whose value is a function is a listener, and one named `--name` is a CSS variable.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} [attributes] @param {...(Child | Child[])} children
 */
export function el(tag, attributes = {}, ...children) {
    const element = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) {
        if (typeof value === 'function')
            element.addEventListener(name, value);
        else if (name.startsWith('--'))
            element.style.setProperty(name, String(value));
        else if (value !== undefined && value !== false)
            element.setAttribute(name, value === true ? '' : String(value));
    }
    return fill(element, ...children);
}

/**
 * @template {Element} Parent
 * @param {Parent} parent @param {...(Child | Child[])} children
 */
export function fill(parent, ...children) {
    parent.replaceChildren();
    for (const child of children.flat())
        if (child)
            parent.append(child);
    return parent;
}

/**
 * Returns an element that shows `value` formatted, and holds it exactly in an attribute.
 * @param {number} value @param {(value: number) => string} format
 */
export function figure(value, format) {
    return Number.isNaN(value) ? el('data', { class: 'faint', title: 'Unknown' }, '–')
                               : el('data', { value, class: value === 0 && 'faint' }, format(value));
}

/** @param {string} title @param {Child} aside @param {...(Child | Child[])} children */
export function card(title, aside, ...children) {
    return el('section', { class: 'card', 'aria-label': title },
        el('header', {}, el('h2', {}, title), aside && el('span', { class: 'faint' }, aside)),
        ...children);
}

/** @param {Child[]} sentences */
export function notes(sentences) {
    return sentences.map(sentence => sentence && el('p', { class: 'note' }, sentence));
}

/** @param {[string, string][]} entries Each is a CSS variable and what that colour means. */
export function legend(entries) {
    return el('ul', { class: 'legend' },
        entries.map(([color, meaning]) => el('li', { '--color': `var(--${color})` }, meaning)));
}

/** @param {[string, Child][]} entries */
export function facts(entries) {
    return el('dl', { class: 'facts' }, entries.map(([term, value]) =>
        value && el('div', {}, el('dt', {}, term), el('dd', {}, value))));
}

/**
 * Returns the event's key, with a letter in lower case regardless of Shift and Caps Lock.
 * @param {KeyboardEvent} event
 */
export function keyOf({ key }) {
    return key.length === 1 ? key.toLowerCase() : key;
}

const tooltip = el('div', { class: 'tooltip', role: 'tooltip', hidden: true });

/** @param {MouseEvent} event @param {Child[]} content Empty to hide it. */
export function showTip(event, content) {
    const GAP = 14;
    document.body.append(fill(tooltip, content));
    tooltip.hidden = content.length === 0;
    const { offsetWidth: width, offsetHeight: height } = tooltip;
    const fitsBelow = event.clientY + GAP + height < innerHeight;
    tooltip.style.left = `${Math.max(0, Math.min(event.clientX + GAP, innerWidth - width - GAP))}px`;
    tooltip.style.top = `${event.clientY + (fitsBelow ? GAP : -GAP - height)}px`;
}

export function hideTip() {
    tooltip.hidden = true;
}
