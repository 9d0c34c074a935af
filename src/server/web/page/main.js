// Asks the server for its system tables, twice a second, and shows them.
import { drawPlans } from "./plan.js";
import { count, duration, element, moment, rows, setText, size, table } from "./show.js";

const POLL_MILLISECONDS = 500;
const find = (selector) => document.querySelector(selector);
const isLive = (query) => query.state === "planning" || query.state === "running";

const entries = new Map(); // the list's items, by query id
let shownTable = "queries";
let chosenId = null; // until one is chosen, the latest is shown
let operators = [];
let drawn = ""; // what the plans or the table were last made from
let turn = 0;

// ---- The server

class Refused extends Error {}

// The token goes in a header and never in a cookie, which every port of this host would be sent.
async function ask(path, method = "GET") {
  const token = sessionStorage.getItem("token");
  const headers = { "X-Requested-With": "fetch", ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(`api/${path}`, { method, headers });
  if (response.status === 401) throw new Refused();
  return method === "GET" && response.ok ? response.json() : [];
}

function isNew(data) {
  const before = drawn;
  drawn = JSON.stringify(data);
  return drawn !== before;
}

// ---- Queries

function newEntry(id) {
  const entry = find("#entry").content.firstElementChild.cloneNode(true);
  entry.dataset.id = id;
  entry.querySelector(".open").onclick = () => {
    chosenId = id;
    setText(find("#operator"), "");
    refresh();
  };
  entry.querySelector(".cancel").onclick = ({ target }) => {
    target.disabled = true;
    ask(`cancel?query=${id}`, "POST").then(refresh, () => (target.disabled = false));
  };
  entries.set(id, entry);
  return entry;
}

function fillEntry(entry, query, isChosen) {
  const part = (selector) => entry.querySelector(selector);
  entry.dataset.state = query.state;
  entry.ariaCurrent = isChosen;
  setText(part(".state"), query.state);
  setText(part(".owner"), `#${query.query_id} · ${query.user_name || `session ${query.session_id}`}`);
  setText(part(".time"), duration(query.seconds));
  setText(part("code"), query.text.trim());
  setText(part(".percent"), `${Math.floor(100 * query.progress)}%`);
  part("progress").value = query.progress;
  part(".live").hidden = !isLive(query);
}

// Items are moved and not made anew, so that a click is never lost to a refresh.
function showList(queries, chosen) {
  const list = find("#list");
  const ids = new Set(queries.map((query) => query.query_id));
  for (const [id, entry] of entries) if (!ids.has(id) && entries.delete(id)) entry.remove();
  [...queries.filter(isLive), ...queries.filter((query) => !isLive(query))].forEach((query, at) => {
    const entry = entries.get(query.query_id) ?? newEntry(query.query_id);
    fillEntry(entry, query, query.query_id === chosen?.query_id);
    if (list.children[at] !== entry) list.insertBefore(entry, list.children[at] ?? null);
  });
}

function showChosen(query) {
  find("#chosen").hidden = !query;
  if (!query) return;
  setText(find("#chosen h2"), `Query ${query.query_id}`);
  setText(find("#text"), query.text.trim());
  setText(find("#error"), query.error ?? "");
  const facts = {
    Started: moment(query.started_at),
    Time: duration(query.seconds),
    "Rows read": count(query.rows_read),
    "Rows returned": count(query.rows_returned),
    "Rows written": count(query.rows_written),
    Spilled: size(query.spilled_bytes),
  };
  const fact = ([name, value]) => element("div", "", element("dt", "", name), element("dd", "", value));
  find("#facts").replaceChildren(...Object.entries(facts).map(fact));
  if (isNew(operators)) drawPlans(find("#plans"), operators);
}

function showOperator({ target }) {
  const id = Number(target.closest(".node")?.dataset.id);
  const node = operators.find((candidate) => candidate.operator_id === id);
  const estimate = node && rows(Math.round(node.estimated_rows ?? 0));
  setText(find("#operator"), node ? `${node.name} ${node.detail}\nEstimated: ${estimate}` : "");
}

// ---- The whole page

async function load() {
  const [[memory], records] = await Promise.all([ask("memory"), ask(shownTable)]);
  if (shownTable !== "queries") return { memory, records };
  const [chosen] = chosenId ? await ask(`queries?query=${chosenId}`) : records;
  const plans = chosen ? await ask(`operators?query=${chosen.query_id}`) : [];
  return { memory, records, chosen, plans };
}

function showPart(shown) {
  for (const id of ["sign-in", "queries", "table"]) find(`#${id}`).hidden = id !== shown;
}

function show({ memory, records, chosen, plans }) {
  setText(find("#memory span"), `Memory ${size(memory.used_bytes)} of ${size(memory.limit_bytes)}`);
  find("#memory progress").value = memory.used_bytes / memory.limit_bytes;
  showPart(plans ? "queries" : "table");
  if (plans) {
    operators = plans;
    showList(records, chosen);
    showChosen(chosen);
  } else if (isNew([shownTable, records])) {
    find("#table").replaceChildren(table(records));
  }
}

// A later call overtakes an earlier one.
async function refresh() {
  const own = ++turn;
  const data = document.hidden ? null : await load().catch((error) => error);
  if (own !== turn) return;
  find("#offline").hidden = !(data instanceof Error) || data instanceof Refused;
  if (data instanceof Refused) return showPart("sign-in");
  setTimeout(() => own === turn && refresh(), POLL_MILLISECONDS);
  if (data && !(data instanceof Error)) show(data);
}

function takeToken() {
  if (location.hash.startsWith("#token=")) {
    sessionStorage.setItem("token", decodeURIComponent(location.hash.slice("#token=".length)));
    history.replaceState(null, "", location.pathname);
  }
  refresh();
}

for (const tab of document.querySelectorAll("nav button")) {
  tab.onclick = () => {
    for (const other of tab.parentElement.children) other.ariaCurrent = other === tab;
    shownTable = tab.dataset.table;
    refresh();
  };
}
find("#sign-in").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", find("#token").value);
  event.target.reset();
  refresh();
};
// A running plan is drawn anew all the time, which would swallow a click.
find("#plans").onpointerdown = showOperator;
find("#plans").onkeyup = showOperator;
addEventListener("hashchange", takeToken);
takeToken();
