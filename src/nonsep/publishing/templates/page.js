// Unpacks the data, and shows whatever the address asks for.

async function unpacked(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const [overview, view, search] = ["overview", "view", "search"].map((id) => document.getElementById(id));
overview.querySelectorAll("table").forEach(sortable);
const data = await unpacked(document.getElementById("data").textContent);
const charts = Object.entries(data.charts).map(([name, chart]) => new Chart(name, chart));
const views = new Views(data, charts);

// A chart is drawn when it comes near, so that a long page answers at once.
const near = new IntersectionObserver(
  (entries) => entries.forEach((each) => each.isIntersecting && each.target.chart.draw()),
  { rootMargin: "600px" },
);
for (const chart of charts) near.observe(Object.assign(chart.figure, { chart, hidden: false }));
for (const chart of charts) if (chart.role) chart.figure.remove();
addEventListener("beforeprint", () => charts.forEach((chart) => chart.role || chart.draw()));

const sessionPlace = () => Math.max(data.sessions.indexOf(state().get("session")), 0);
const sessionMenu = menu(data.unit, "session", data.sessions, 0);
const rollCalls = folded("Every roll call, with a link to its chart", () =>
  views.rollCallTable(views.rollCalls.filter((row) => row.s == sessionPlace())),
);
document.getElementById("roll-calls")?.append(sessionMenu, rollCalls);

let overviewScroll = 0;

async function route() {
  const [address, chosen] = [location.hash, state()];
  const parts =
    (chosen.has("member") && (await views.member(chosen.get("member")))) ||
    (chosen.has("vote") && (await views.vote(chosen.get("session"), chosen.get("vote")))) ||
    (chosen.get("q") && views.search(chosen.get("q")));
  if (address != location.hash) return;
  const typing = search.contains(document.activeElement) && chosen.has("q");
  if (search.elements.q.value != (chosen.get("q") ?? "")) search.elements.q.value = chosen.get("q") ?? "";
  const returning = overview.hidden && !parts;
  if (!overview.hidden) overviewScroll = scrollY;
  overview.hidden = Boolean(parts);
  view.hidden = !parts;
  if (parts) {
    view.replaceChildren(...[link("← The overview", {}), ...parts].filter(Boolean));
    scrollTo(0, 0);
    if (!typing) view.focus({ preventScroll: true });
    return;
  }
  if (returning) scrollTo(0, overviewScroll);
  sessionMenu.control.selectedIndex = sessionPlace();
  rollCalls.refresh();
  await Promise.all(charts.map((chart) => chart.role || chart.follow(chosen)));
  const heading = document.getElementById(`section-${chosen.get("section")}`);
  heading?.scrollIntoView();
  heading?.focus({ preventScroll: true });
}

// One search is one step of the history, however many letters it has.
search.addEventListener("input", () => {
  const address = `#${new URLSearchParams({ q: search.elements.q.value })}`;
  if (state().has("q")) location.replace(address);
  else location.hash = address;
});
search.addEventListener("submit", (event) => {
  event.preventDefault();
  view.querySelector("td a")?.focus();
});
for (const each of overview.querySelectorAll("[data-section]")) {
  each.addEventListener("click", (event) => {
    event.preventDefault();
    choose("section", each.dataset.section);
  });
}
addEventListener("hashchange", route);
await route();
document.body.dataset.ready = "yes";
