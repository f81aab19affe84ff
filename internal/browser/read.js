// Reads a page as it is shown. settle.go calls look and snapshot, and has the types of their results.
"use strict";

const voidTags = new Set("area base br col embed hr img input link meta source track wbr".split(" "));
const unreadTags = new Set("style noscript template noembed noframes".split(" "));
// These are never shown, and the converter reads them.
const dataTags = new Set("head title meta link base script source track annotation".split(" "));
const frameSelector = "nav, footer, [role=navigation], [role=banner], [role=contentinfo], header:not(main *, article *)";
// The depth at which Chromium's own parser stops nesting.
const maxDepth = 512;

/**
 * The children that are drawn: a shadow root's in place of the host's, and a slot's assigned ones.
 * @param {Element} element
 * @returns {Iterable<Node>}
 */
function childrenOf(element) {
  if (element instanceof HTMLSlotElement) {
    const assigned = element.assignedNodes();
    if (assigned.length > 0) return assigned;
  }
  return (element.shadowRoot ?? element).childNodes;
}

/**
 * A node and all that is drawn in it, in order. The DOM's own queries stop at shadow roots and slots.
 * @param {Node} root
 */
function* nodesIn(root) {
  const stack = [root];
  for (let node; (node = stack.pop()); ) {
    yield node;
    if (!(node instanceof Element) || unreadTags.has(node.localName)) continue;
    for (const child of [...childrenOf(node)].reverse()) stack.push(child);
  }
}

function look() {
  let mark = 0;
  let text = 0;
  let waiting = !dispatchEvent(new Event("agentready-idle", { cancelable: true }));
  /** @param {string} words Digits are left out, or a clock would never settle. */
  const mix = (words) => {
    for (const c of words.replace(/\d/g, "")) mark = (mark * 31 + c.charCodeAt(0)) | 0;
  };
  mix(location.href + document.title);
  /** @type {[Node | null, boolean][]} */
  const stack = [[document.body, false]];
  for (let top; (top = stack.pop()); ) {
    const [node, framing] = top;
    if (node instanceof Text) {
      mix(node.data);
      if (!framing) text += node.data.trim().length;
    } else if (node instanceof Element && !unreadTags.has(node.localName) && node.localName !== "script") {
      waiting ||= node.getAttribute("aria-busy") === "true";
      const inFrame = framing || node.matches(frameSelector);
      for (const child of childrenOf(node)) stack.push([child, inFrame]);
    }
  }
  return { mark, text, waiting, loaded: document.readyState === "complete" };
}

/**
 * Whether an element is see-through only until it fades in, as on scrolling.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function fadesIn(element, style) {
  if (element === document.body || element === document.documentElement) return true;
  // Menus and tooltips fade too, but they float.
  if (style.position === "absolute" || style.position === "fixed") return false;
  const moves = element.getAnimations().length > 0 || parseFloat(style.transitionDuration) > 0 || style.transform !== "none";
  const awaitsScroll = /opacity/.test(element.getAttribute("style") ?? "") && element.getBoundingClientRect().top >= innerHeight;
  return moves || awaitsScroll;
}

/**
 * Whether styles hide an element with all that it holds.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function isHidden(element, style) {
  if (style.display === "none") return true;
  if (style.contentVisibility === "hidden" && element.getAttribute("hidden") !== "until-found") return true;
  if (style.opacity === "0" && element.localName !== "img" && !fadesIn(element, style)) return true;
  if (style.position !== "absolute" && style.position !== "fixed") return false;
  const box = element.getBoundingClientRect();
  const clipped = box.width <= 1 && box.height <= 1 && style.overflow !== "visible";
  const outside = box.right + scrollX < 0 || box.bottom + scrollY < 0;
  // Typeset math keeps its readable form out of sight.
  return (clipped || outside) && !element.querySelector("math");
}

/**
 * Whether a hidden element is a tab or a fold, which the converter may open.
 * @param {Element} element
 */
function isPanel(element) {
  if (element.getAttribute("role") === "tabpanel" || element.previousElementSibling?.hasAttribute("aria-expanded")) return true;
  const id = element.getAttribute("id");
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  return !!id && !!root.querySelector(`[aria-controls~="${CSS.escape(id)}"]`);
}

/** @param {string} text */
function escaped(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll('"', "&quot;");
}

/**
 * @param {Element} element
 * @param {boolean} hidden
 */
function startTag(element, hidden) {
  let tag = "<" + element.localName;
  for (const name of element.getAttributeNames()) {
    if (name === "hidden" || name === "srcdoc" || /^on|[^\w:-]/.test(name)) continue;
    let value = element.getAttribute(name) ?? "";
    // The browser has judged these, and the converter would take a fade's start for hiding.
    if (name === "style") value = value.replace(/(^|;)\s*(opacity|visibility)\s*:[^;]*/gi, "$1");
    tag += ` ${name}="${escaped(value)}"`;
  }
  return tag + (hidden ? " hidden>" : ">");
}

/** @param {number} limit The most characters of HTML. */
function snapshot(limit) {
  let html = "<!DOCTYPE html>";
  // A closed menu's links, without their text, for the crawl to follow.
  let hiddenLinks = "";
  let heading = "";
  let text = 0;
  let allText = 0;
  let tooLarge = false;

  /**
   * @param {Element} element
   * @param {number} depth
   * @param {boolean} framing Whether it is in the navigation, header or footer.
   * @param {boolean} folded Whether it is in a closed panel.
   */
  function write(element, depth, framing, folded) {
    const name = element.localName;
    tooLarge ||= depth > maxDepth || html.length + hiddenLinks.length > limit;
    if (tooLarge || unreadTags.has(name) || element.matches("meta[charset], meta[http-equiv=content-type i]")) return;
    if (name === "script") {
      const type = element.getAttribute("type") ?? "";
      if (/^(application\/ld\+json|math\/)/i.test(type)) {
        const less = /json/i.test(type) ? "\\u003c" : "< ";
        html += startTag(element, false) + (element.textContent ?? "").replace(/<(?=[/!])/g, less) + "</script>";
      }
      return;
    }
    const style = getComputedStyle(element);
    const hidden = !dataTags.has(name) && isHidden(element, style);
    if (hidden && !isPanel(element)) {
      for (const link of nodesIn(element)) {
        if (link instanceof Element && link.matches("a[href]")) hiddenLinks += startTag(link, false) + "</a>";
      }
      return;
    }
    // Children can undo these two, so they hide only an element's own text.
    const unseen = style.visibility !== "visible" && !folded && !hidden;
    const mute = name !== "title" && (unseen || style.fontSize === "0px");
    if (unseen && name === "img") return;
    framing ||= element.matches(frameSelector);
    folded ||= hidden;

    if (name !== "slot") html += startTag(element, hidden);
    if (name === "head") html += '<meta charset="utf-8">';
    if (voidTags.has(name)) return;
    // A parser drops the first line break here.
    if (name === "pre") html += "\n";
    const textBefore = text;
    for (const child of name === "iframe" ? [] : childrenOf(element)) {
      if (child instanceof Element) {
        write(child, depth + 1, framing, folded);
      } else if (child instanceof Text && (!mute || !child.data.trim())) {
        html += escaped(child.data);
        const length = name === "title" || folded ? 0 : child.data.trim().length;
        allText += length;
        if (!framing) text += length;
      }
    }
    if (!heading && text > textBefore && /^h[1-3]$/.test(name)) {
      const words = Array.from(nodesIn(element), (node) => (node instanceof Text ? node.data : ""));
      heading = words.join("").trim().slice(0, 200);
    }
    if (name === "body" && hiddenLinks) html += `<nav hidden>${hiddenLinks}</nav>`;
    if (name !== "slot") html += `</${name}>`;
  }

  if (document.documentElement) write(document.documentElement, 0, false, false);
  tooLarge ||= html.length > limit;
  return {
    html: tooLarge ? "" : html,
    tooLarge,
    url: location.href,
    title: document.title.slice(0, 200),
    heading,
    status: document.querySelector("meta[name=prerender-status-code]")?.getAttribute("content")?.slice(0, 3) ?? "",
    text,
    allText,
  };
}
