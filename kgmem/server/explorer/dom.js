// The one place where elements are made. A string child becomes a text node, so stored text is never markup.

export function el(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isShown));
  return element;
}

function filled(element, { style = {}, ...attributes } = {}, children) {
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "class")
      element.classList.add(...[value].flat().filter(Boolean).join(" ").split(" ").filter(Boolean));
    else if (isShown(value)) element.setAttribute(name, value);
  }
  return fill(element, children);
}

function isShown(value) {
  return value !== false && value !== null && value !== undefined;
}
