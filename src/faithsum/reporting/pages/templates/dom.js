const getElement = (id) => document.getElementById(id);

// Strings among the children become text nodes, so nothing in an article is ever parsed as HTML.
function createElement(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}
