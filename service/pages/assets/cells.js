"use strict";
// Values as people read them, by the rules of columns.py and wording.py. Users' text only ever goes
// into the page through textContent.
const formats = new Map();

function writeNumber(value, { decimals, signed, as_given }) {
  const key = [decimals, signed, as_given].join();
  if (!formats.has(key)) {
    const [minimumFractionDigits, maximumFractionDigits] = as_given ? [0, 3] : [decimals, decimals];
    const signDisplay = signed ? "exceptZero" : "auto";
    formats.set(key, new Intl.NumberFormat("en", { minimumFractionDigits, maximumFractionDigits, signDisplay }));
  }
  const text = formats.get(key).format(value + Math.sign(value) * 1e-9);
  return text.replace("-", /[1-9]/.test(text) ? "−" : "");
}

const isUnknown = (value) => value === null || value === undefined || value === "";
const sortValue = (value) => (Array.isArray(value) ? value[0] : (value?.mean ?? value));

// The text of a column's cell, and its note.
function cellOf(column, row) {
  const value = column.values[row];
  if (Array.isArray(value)) return value.slice(1);
  if (typeof value === "string") return [value, ""];
  if (isUnknown(value)) return ["—", ""];
  if (typeof value === "number") return [writeNumber(value, column), ""];
  const format = { ...column, as_given: false };
  const [low, mean, high] = [value.low, value.mean, value.high].map((part) => writeNumber(part, format));
  const spread = low === high ? low : column.signed || low.includes("−") ? `${low} to ${high}` : `${low}–${high}`;
  return column.ends_only ? [spread, ""] : [mean, spread === mean ? "" : spread];
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Fills the pattern of marks.html's `cells`, from `cell` onwards.
function fillCells(cell, columns, row) {
  for (const column of columns) {
    cellOf(column, row).forEach((text, place) => cell.children[place]?.append(text));
    if (column.plot) drawInterval((cell = cell.nextElementSibling).firstElementChild, column.plot, row);
    else if (column.lines) (cell = cell.nextElementSibling).querySelector("polyline").setAttribute("points", column.lines[row]);
    cell = cell.nextElementSibling;
  }
}

function drawInterval(svg, { axis, estimates, marks }, row) {
  if (!estimates[row]) return svg.remove();
  const [line, dot, mark] = svg.children;
  const place = (shape, name, value) => shape.setAttribute(name, `${(100 * (value - axis.low)) / (axis.high - axis.low)}%`);
  place(line, "x1", estimates[row].low);
  place(line, "x2", estimates[row].high);
  place(dot, "cx", estimates[row].mean);
  if (marks[row] === null) mark.remove();
  else for (const end of ["x1", "x2"]) place(mark, end, marks[row]);
}
