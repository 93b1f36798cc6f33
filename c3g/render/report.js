// The report's list of rows. Only one page is ever in the document, and data enters it only as text.
"use strict";
const PAGE = 25;
const byId = (id) => document.getElementById(id);
// A column is its distinct `values`, and each row's code among them.
const data = JSON.parse(byId("data").textContent);
const cell = (column, row) => column.values[column.codes[row]];
const everybody = data.label.codes.map((_, row) => row);
let chosen = everybody;
let first = 0;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function details(row) {
  const words = (text) => (text ? element("pre", "", text) : element("div", "note", "Left out, as time ran out."));
  const values = data.columns.map((c) => element("div", "", element("span", "", c.title), cell(c, row)));
  const section = (heading, body) => [element("h3", "", heading), body];
  const inner = element(
    "td", "",
    ...section("Reasons", words(cell(data.reasons, row))),
    ...section("Plan", words(cell(data.plan, row))),
    ...(values.length ? section("Values", element("div", "values", ...values)) : []),
  );
  inner.colSpan = 5;
  return element("tr", "details", inner);
}

function person(row) {
  const button = element("button", "", cell(data.label, row));
  const status = cell(data.status, row);
  const changes = cell(data.changes, row).map(([kind, text]) => element("div", kind, text));
  const line = element(
    "tr", "person",
    element("td", "", button),
    element("td", "", cell(data.outcome, row)),
    element("td", status, status),
    element("td", "number", cell(data.cost, row)),
    element("td", "", ...changes),
  );
  button.ariaExpanded = false;
  line.addEventListener("click", () => {
    const open = line.classList.toggle("open");
    button.ariaExpanded = open;
    if (open) line.after(details(row));
    else line.nextSibling.remove();
  });
  return line;
}

function show(start) {
  first = start;
  const rows = chosen.slice(first, first + PAGE);
  const [from, to, of] = [first + 1, first + rows.length, chosen.length].map((n) => n.toLocaleString("en"));
  byId("people").replaceChildren(...rows.map(person));
  byId("count").textContent = rows.length ? `${from} to ${to} of ${of}` : "No row matches.";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE >= chosen.length;
  if (chosen.length === 1) byId("people").firstChild.click();
}

const folded = (text) => text.toLowerCase().replace(/(?<=\d),(?=\d{3})/g, "");
const named = [data.label, data.outcome, data.status, ...data.columns];
const searched = [...named, data.changes];
for (const column of searched) {
  column.folded = column.values.map((v) => folded(Array.isArray(v) ? v.map(([, text]) => text).join("\n") : v));
}

// "column=value" must match whole, and any other term may be part of any cell.
function matcher(term) {
  const prefixes = (column) => [column.name, column.title ?? column.name].map((name) => `${folded(name)}=`);
  const prefix = (column) => prefixes(column).find((each) => term.startsWith(each));
  const exact = named.filter(prefix);
  const hits = exact.length
    ? exact.map((column) => [column.codes, column.folded.map((text) => prefix(column) + text === term)])
    : searched.map((column) => [column.codes, column.folded.map((text) => text.includes(term))]);
  return (row) => hits.some(([codes, matches]) => matches[codes[row]]);
}

function choose() {
  const terms = folded(byId("search").value).match(/(?:"[^"]*"?|[^\s"])+/g) ?? [];
  const tests = terms.map((term) => matcher(term.replaceAll('"', "")));
  const [status, order] = [byId("status").value, Number(byId("order").value)];
  chosen = everybody.filter((row) => (!status || cell(data.status, row) === status) && tests.every((t) => t(row)));
  // Costs are coded in rising order, and rows without one go last either way.
  const rank = (row) => (cell(data.cost, row) ? order * data.cost.codes[row] : data.cost.values.length);
  if (order) chosen.sort((a, b) => rank(a) - rank(b));
  show(0);
}

byId("status").append(...data.status.values.map((status) => new Option(status)));
for (const id of ["search", "status", "order"]) byId(id).addEventListener("input", choose);
byId("previous").addEventListener("click", () => show(first - PAGE));
byId("next").addEventListener("click", () => show(first + PAGE));
choose();
