// What opens under a person's row: the parts of listing.py, and the caller's patterns of layout.py's Slots.
const valuesAt = (lists, row) => Object.fromEntries(Object.entries(lists).map(([name, list]) => [name, list[row]]));

function fillPattern(template, values) {
  const copy = template.content.cloneNode(true);
  for (const field of copy.querySelectorAll("[data-fill]")) {
    const value = values[field.dataset.fill] ?? "";
    if (field.type === "checkbox") field.checked = field.defaultChecked = Boolean(value);
    else if (field.matches("input, button")) field.setAttribute("value", value);
    else field.textContent = value;
  }
  return copy;
}

function withNote(tag, properties, column, row) {
  const [text, note] = cellOf(column, row);
  return element(tag, properties, element("bdi", {}, text), ...(note ? [" ", element("small", {}, note)] : []));
}

function tableOf(part, rows, ...head) {
  const table = element("table", { className: `figures ${part.kind}` }, element("caption", {}, part.caption), ...head);
  table.createTBody().append(...rows);
  return table;
}

// Facts and steps have a line for each column that knows something of this person.
function linesPart(part, index) {
  const known = part.columns.filter((column) => !isUnknown(column.values[index]));
  if (part.kind === "facts") {
    const facts = known.map((each) => element("div", {}, element("dt", {}, each.title), withNote("dd", {}, each, index)));
    return element("dl", { className: "facts" }, ...facts);
  }
  const step = (each) => element("tr", {}, element("th", { scope: "row" }, each.title), withNote("td", {}, each, index));
  return known.length > 1 ? tableOf(part, known.map(step)) : "";
}

function tablePart(part, index, control) {
  const rows = Array.from({ length: part.starts[index + 1] - part.starts[index] }, (_, n) => part.starts[index] + n);
  const columns = part.columns.filter((column) => rows.some((row) => column.values[row] !== ""));
  if (!rows.length) return "";
  const kinds = columns.map((each) => (rows.some((row) => typeof each.values[row] === "string") ? "words" : "figure"));
  const head = element("tr", {}, ...columns.map((each, n) => element("th", { scope: "col", className: kinds[n] }, each.title)));
  const lines = rows.map((row) => {
    const cells = columns.map((column, n) => {
      const cell = n ? withNote("td", { className: kinds[n] }, column, row) : withNote("th", { scope: "row" }, column, row);
      cell.dataset.title = column.title;
      return cell;
    });
    if (control && part.fills) cells.push(element("td", { className: "slot" }, control(valuesAt(part.fills, row))));
    return element("tr", {}, ...cells);
  });
  if (control && part.fills) head.append(element("td", { className: "slot" }));
  return tableOf(part, lines, element("thead", {}, head));
}

function detailsOf(data, index, root) {
  const values = { author: data.ids[index], name: data.people[index][0], ...valuesAt(data.fills, index) };
  const [person, review] = ["person", "review"].map((name) => root.querySelector(`template.${name}`));
  const control = review.innerHTML ? (own) => fillPattern(review, { ...values, ...own }) : null;
  const [facts, ...parts] = data.parts.map((part) => (part.starts ? tablePart(part, index, control) : linesPart(part, index)));
  if (data.urls[index]) {
    const link = element("a", { href: data.urls[index], target: "_blank", rel: "noreferrer" }, "Open the work");
    facts.append(element("div", {}, element("dt", {}, "Submission"), element("dd", {}, link)));
  }
  const slot = person.innerHTML ? element("div", { className: "slot" }, fillPattern(person, values)) : "";
  const content = element("div", { className: "parts" }, facts, slot, ...parts);
  return element("tr", { className: "details" }, element("td", {}, content));
}
