/* Makes elements. Names come from the profiled program, so they only ever become text nodes. */

/** @param {string} text */
function printable(text) {
  return text.replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu,
    (mark) => "\\x" + mark.charCodeAt(0).toString(16).padStart(2, "0"));
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {(Node | string)[]} children in place of those that it has
 */
function fill(element, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children)
    fragment.append(typeof child === "string" ? printable(child) : child);
  element.replaceChildren(fragment);
  return element;
}

/**
 * @param {string} tag
 * @param {(Node | string)[]} children
 */
function html(tag, children, className = "") {
  return Object.assign(fill(document.createElement(tag), children), className && { className });
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function svg(tag, attributes, children = []) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes))
    element.setAttribute(name, String(value));
  return children.length ? fill(element, children) : element;
}

/** @param {string} text */
function tooltip(text) {
  return svg("title", {}, [text]);
}

/**
 * @param {string} text
 * @param {() => void} onclick
 */
function button(text, onclick, className = "") {
  return Object.assign(html("button", [text], className), { onclick });
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function inputById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * @param {string} id
 * @param {string[]} titles each gets its place as its value
 */
function offer(id, titles) {
  fill(byId(id), titles.map((title, value) => Object.assign(html("option", [title]), { value })));
}
