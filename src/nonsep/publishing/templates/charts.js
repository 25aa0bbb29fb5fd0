// A chart, with its menus, its buttons for saving, and the table of its numbers.

const NARROW = 620;
const PNG_SCALE = 300 / 72;

// On a phone a chart is drawn narrower, with its legends below, so that its text keeps its size.
function fitted(spec, room) {
  return JSON.parse(JSON.stringify(spec), (key, value) => {
    if (room >= NARROW) return value;
    if (key == "width" && typeof value == "number") return Math.min(value, room - 70);
    if (key == "legend" && value) return { ...value, orient: "bottom", columns: 2, labelLimit: 140 };
    return key == "limit" || key == "labelLimit" ? Math.min(value, room - 70) : value;
  });
}

class Chart {
  #view;

  constructor(name, { spec, tables, pickers, columns, view }) {
    Object.assign(this, { name, spec, pickers, tables, role: view });
    this.figure = document.getElementById(name);
    this.places = Object.fromEntries(pickers.map((each) => [each.parameter, each.start]));
    const menus = view ? [] : pickers.map((p) => menu(p.label, p.parameter, p.options, p.start));
    this.figure.prepend(element("div", { className: "pickers" }, ...menus));
    const buttons = ["svg", "png"].map((kind) =>
      element("button", { onclick: () => this.save(kind) }, `Save as ${kind.toUpperCase()}`),
    );
    this.figure.append(element("div", { className: "saving" }, ...buttons));
    if (Object.keys(columns).length) {
      const links = tables.rows.person_id ? { name: (row) => ({ member: row.person_id }) } : {};
      this.numbers = folded("The numbers", () => tableOf(this.shown(), columns, links));
      this.figure.append(this.numbers);
    }
  }

  get rows() {
    return (this.allRows ??= rowsOf(this.tables.rows));
  }

  shown() {
    return this.rows.filter((row) => this.pickers.every((p) => row[p.field] == this.places[p.parameter]));
  }

  // Takes up the choices in the address.
  follow(chosen) {
    const places = this.pickers.map(({ parameter, options, start }) => {
      const place = options.indexOf(chosen.get(parameter));
      return [parameter, place < 0 ? start : place];
    });
    return this.pick(Object.fromEntries(places));
  }

  async pick(places) {
    const changed = Object.entries(places).filter(([name, place]) => this.places[name] != place);
    Object.assign(this.places, places);
    for (const select of this.figure.querySelectorAll("select")) {
      select.selectedIndex = this.places[select.name];
    }
    if (!changed.length) return;
    this.numbers?.refresh();
    if (this.#view) await this.#update(await this.#view);
  }

  #update(view) {
    for (const [name, place] of Object.entries(this.places)) view.signal(name, place);
    return view.resize().runAsync();
  }

  draw() {
    return (this.#view ??= this.#embed());
  }

  async #embed() {
    const spec = fitted(this.spec, document.body.clientWidth);
    spec.datasets ??= {};
    for (const name in this.tables) spec.datasets[name] = rowsOf(this.tables[name]);
    for (const each of spec.params ?? []) each.value = this.places[each.name] ?? each.value;
    const place = this.figure.querySelector(".chart");
    const { view } = await vegaEmbed(place, spec, { renderer: "svg", actions: false });
    view.addEventListener("click", (_, item) => {
      if (item?.datum?.person_id) location.hash = new URLSearchParams({ member: item.datum.person_id });
    });
    await this.#update(view);
    this.figure.dataset.drawn = "yes";
    return view;
  }

  async save(kind) {
    const href = await (await this.draw()).toImageURL(kind, kind == "png" ? PNG_SCALE : 1);
    element("a", { href, download: `${this.name}.${kind}` }).click();
  }
}
