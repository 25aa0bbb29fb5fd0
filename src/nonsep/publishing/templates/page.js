// Draws each chart, and gives it a menu for each picker that offers a choice.

function fill(menu, options, chosen) {
  menu.replaceChildren(...options.map((text, place) => new Option(text, place)));
  menu.value = Math.min(chosen, options.length - 1);
  menu.parentElement.hidden = options.length < 2;
}

async function draw(figure, { spec, pickers }) {
  const actions = { export: true, source: false, compiled: false, editor: false };
  const options = { renderer: "svg", actions, downloadFileName: figure.id };
  const { view } = await vegaEmbed(figure.querySelector(".chart"), spec, options);
  const menus = {};
  for (const picker of pickers) {
    const label = figure.querySelector(".pickers").appendChild(document.createElement("label"));
    const menu = document.createElement("select");
    label.append(`${picker.label} `, menu);
    menu.name = picker.parameter;
    menus[picker.parameter] = menu;

    const outer = menus[picker.within];
    const choices = () => (outer ? (picker.options[outer.value] ?? []) : picker.options);
    const apply = () => view.signal(picker.parameter, Number(menu.value));
    fill(menu, choices(), picker.start);
    menu.addEventListener("change", apply);
    outer?.addEventListener("change", () => {
      fill(menu, choices(), 0);
      apply();
    });
  }
  // Events reach the figure after its menus, so this sees all that they changed.
  figure.addEventListener("change", () => view.resize().runAsync());
}

const charts = JSON.parse(document.getElementById("charts").textContent);
Promise.all(
  Object.entries(charts).map(([name, chart]) => draw(document.getElementById(name), chart)),
).then(() => (document.body.dataset.drawn = "yes"));
