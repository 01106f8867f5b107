// Views describe elements with h, and patch makes the page match. A string only
// ever becomes a text node or an attribute's value, so no text can become markup.

const SVG = 'http://www.w3.org/2000/svg';
// These are set as properties, since their attributes give only a field's first state.
const PROPERTIES = new Set(['value', 'selected', 'checked']);

// h describes an element. Its name may carry classes, as in 'a.row'. Besides
// attributes, props may hold listeners (onclick), a style object, a key that
// tells it from its siblings, and after, which is called with it once it is patched.
export function h(name, props, ...children) {
  const [tag, ...classes] = name.split('.');
  return {
    tag,
    props: { ...props, class: [...classes, props?.class].filter(Boolean).join(' ') || null },
    children: flatten(children),
  };
}

function flatten(children) {
  return children.flat(Infinity)
    .filter((child) => child != null && child !== false && child !== '')
    .map((child) => (typeof child === 'object' ? child : String(child)));
}

const drawn = new WeakMap();

// patch keeps the nodes that it can, and with them focus, scrolling and what has been typed.
export function patch(parent, ...children) {
  const waiting = [];
  patchChildren(parent, flatten(children), waiting);
  for (const call of waiting) call();
}

function patchChildren(parent, children, waiting) {
  const spare = new Map();
  for (const node of parent.childNodes) {
    const kind = kindOf(drawn.get(node) ?? '');
    if (!spare.has(kind)) spare.set(kind, []);
    spare.get(kind).push(node);
  }
  const nodes = children.map((child) => spare.get(kindOf(child))?.shift() ?? create(parent, child));
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  nodes.forEach((node, i) => {
    // A node that is moved loses the focus, so the others move round it.
    if (node === next || (node.parentNode && node.contains(document.activeElement))) next = node.nextSibling;
    else parent.insertBefore(node, next);
    update(node, children[i], waiting);
  });
}

function kindOf(child) {
  return typeof child === 'string' ? '' : `${child.tag} ${child.props.key ?? child.props.class}`;
}

function create(parent, child) {
  if (typeof child === 'string') return document.createTextNode('');
  return document.createElementNS(child.tag === 'svg' ? SVG : parent.namespaceURI, child.tag);
}

function update(node, child, waiting) {
  if (typeof child === 'string') {
    if (node.data !== child) node.data = child;
    return;
  }
  const before = drawn.get(node);
  if (before === child) return;
  for (const name of Object.keys({ ...before?.props, ...child.props })) {
    if (before?.props[name] !== child.props[name]) set(node, name, child.props[name]);
  }
  drawn.set(node, child);
  patchChildren(node, child.children, waiting);
  if (child.props.after) waiting.push(() => child.props.after(node, { fresh: !before }));
}

function set(node, name, value) {
  if (name === 'key' || name === 'after') return;
  if (name.startsWith('on') || PROPERTIES.has(name)) {
    node[name] = value ?? '';
  } else if (name === 'style') {
    // The content policy allows styles only through this interface.
    for (const [property, setting] of Object.entries(value ?? {})) node.style.setProperty(property, setting);
  } else if (value == null || value === false) {
    node.removeAttribute(name);
  } else {
    node.setAttribute(name, value === true ? '' : value);
  }
}
