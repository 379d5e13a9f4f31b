"use strict";
// The page's data, and the making of elements. Text only ever enters the page as text nodes.

const byId = (id) => document.getElementById(id);
const content = JSON.parse(byId("content").textContent);

// An attribute that is a function handles its event, and one that is false is left off.
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else if (value !== false) node.setAttribute(name, value);
  }
  node.append(...children.filter(Boolean));
  return node;
}
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// There may be too many to pass as arguments.
function refill(node, children) {
  node.replaceChildren();
  for (const child of children) node.append(child);
}

const grouped = (count) => count.toLocaleString("en-US");
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

function number(value, digits = 15) {
  if (value === null) return "blank";
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return Number(value.toPrecision(digits)).toExponential();
  return String(size >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits)));
}
