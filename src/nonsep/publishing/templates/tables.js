// Elements, links and sortable tables. Text only ever enters the page as text nodes.

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child != null));
  return made;
}

// The page's whole state is in the address, so every view has a link, and Back undoes any choice.
const state = () => new URLSearchParams(location.hash.slice(1));
const link = (text, place) => element("a", { href: `#${new URLSearchParams(place)}` }, text);

function choose(name, value) {
  const next = state();
  next.delete("section");
  next.set(name, value);
  location.hash = next;
}

function menu(label, name, options, chosen) {
  const select = element("select", { name, autocomplete: "off" });
  select.append(...options.map((text) => new Option(text, text)));
  select.selectedIndex = chosen;
  select.addEventListener("change", () => choose(name, select.value));
  return element("label", { hidden: options.length < 2 }, `${label} `, select);
}

function rowsOf(columns) {
  const names = Object.keys(columns);
  return columns[names[0]].map((_, n) => Object.fromEntries(names.map((k) => [k, columns[k][n]])));
}

function written(value) {
  if (typeof value != "number" || Number.isInteger(value)) return value?.toString();
  return value.toFixed(2).replace(/^-(0\.00)$/, "$1").replace("-", "−");
}

// Makes the headings of any table sort it. A cell sorts by the number that it starts with, if any.
function sortable(table) {
  const byText = new Intl.Collator(undefined, { numeric: true }).compare;
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, n) => {
    const button = element("button", {}, ...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const way = heading.ariaSort == "ascending" ? -1 : 1;
      for (const each of headings) each.ariaSort = null;
      heading.ariaSort = way > 0 ? "ascending" : "descending";
      const keyed = [...table.tBodies[0].rows].map((row) => {
        const text = row.cells[n].textContent;
        const number = parseFloat(text.replace("−", "-").replaceAll(",", ""));
        return { row, text, number: heading.classList.contains("n") ? number : NaN };
      });
      keyed.sort((a, b) => way * (a.number - b.number || byText(a.text, b.text)));
      table.tBodies[0].append(...keyed.map((each) => each.row));
    });
  });
  return table;
}

// `columns` maps fields to headings, and `links` maps fields to a row's address.
function tableOf(rows, columns, links = {}) {
  const fields = Object.keys(columns).filter((field) => rows.some((row) => written(row[field])));
  const kind = (f) => (rows.some((row) => row[f]?.length > 24) ? "long" : "");
  const kinds = fields.map((f) => (rows.some((row) => typeof row[f] == "number") ? "n" : kind(f)));
  const line = (tag, content) =>
    element("tr", {}, ...fields.map((f, n) => element(tag, { className: kinds[n] }, content(f))));
  const cell = (row, field) =>
    links[field] ? link(written(row[field]), links[field](row)) : written(row[field]);
  const body = element("tbody");
  for (const row of rows) body.append(line("td", (field) => cell(row, field)));
  const head = element("thead", {}, line("th", (field) => columns[field]));
  return element("div", { className: "wide", tabIndex: 0 }, sortable(element("table", {}, head, body)));
}

// A part of the page that is filled only once it is opened, and again on each `refresh`.
function folded(title, content) {
  const summary = element("summary", {}, title);
  const details = element("details", {}, summary);
  details.refresh = () => {
    while (summary.nextSibling) summary.nextSibling.remove();
    if (details.open) details.append(content());
  };
  details.addEventListener("toggle", details.refresh);
  return details;
}
