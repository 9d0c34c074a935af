// Draws a query's plans as trees, with the result at the top and the sources at the bottom.
import { duration, element, rows, size } from "./show.js";

const WIDTH = 236, GAP_ACROSS = 18, GAP_DOWN = 26;
const PUSHED = /(?:Pushed\w+:|run-time filters) .*?(?= Pushed\w+:| PostScanFilters:| run-time filters| ReadSchema:|$)/gs;

function card(node, seconds, isCostliest) {
  const share = seconds > 0 ? node.seconds / seconds : 0;
  const isScan = node.name === "Scan";
  const pushed = isScan ? (node.detail.match(PUSHED) ?? []) : [];
  const detail = isScan ? node.detail.replace(PUSHED, "").replace(/ReadSchema:.*/s, "") : node.detail;
  const bar = element("span", "share");
  bar.style.width = `${100 * share}%`;
  const made = element(
    "button",
    isCostliest ? "node costliest" : "node",
    element("span", "title", element("b", "", node.name), isCostliest ? element("em", "", "costliest") : ""),
    element("code", "", detail),
    ...pushed.filter((text) => !text.endsWith("[]")).map((text) => element("code", "pushed", text)),
    element(
      "span",
      "figures",
      element("span", "rows", rows(node.rows)),
      element("span", "", `${duration(node.seconds)} · ${Math.round(100 * share)}%`),
    ),
    node.spilled_bytes > 0 ? element("span", "spill", `spilled ${size(node.spilled_bytes)}`) : "",
    bar,
  );
  made.dataset.id = node.operator_id;
  return made;
}

// Leaves take the columns in turn, and each parent stands over the middle of its inputs.
function arrange(root) {
  let columns = 0;
  (function place(node, top) {
    node.top = top;
    node.bottom = top + node.height;
    node.inputs.forEach((input) => place(input, node.bottom + GAP_DOWN));
    node.left = node.inputs.length
      ? (node.inputs[0].left + node.inputs.at(-1).left) / 2
      : columns++ * (WIDTH + GAP_ACROSS);
  })(root, 0);
  return columns * (WIDTH + GAP_ACROSS) - GAP_ACROSS;
}

function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

// The more rows it carries, the thicker it is.
function edge(parent, input) {
  const [from, to] = [parent.left + WIDTH / 2, input.left + WIDTH / 2];
  const middle = parent.bottom + GAP_DOWN / 2;
  return shape("path", {
    d: `M${from} ${parent.bottom}V${middle}H${to}V${input.top}`,
    "stroke-width": 1 + Math.log10(1 + input.rows) / 2,
  });
}

function drawPlan(graph, nodes) {
  const seconds = nodes.reduce((sum, node) => sum + node.seconds, 0);
  const costliest = nodes.reduce((most, node) => (node.seconds > most.seconds ? node : most));
  const byId = new Map(nodes.map((node) => [node.operator_id, node]));
  for (const node of nodes) {
    node.inputs = [];
    node.card = graph.appendChild(card(node, seconds, node === costliest && seconds > 0));
    node.card.style.width = `${WIDTH}px`;
    byId.get(node.parent_id)?.inputs.push(node);
  }
  for (const node of nodes) node.height = node.card.offsetHeight;
  const width = arrange(nodes[0]);
  const height = Math.max(...nodes.map((node) => node.bottom));
  const edges = shape("svg", { width, height });
  for (const node of nodes) {
    Object.assign(node.card.style, { left: `${node.left}px`, top: `${node.top}px` });
    edges.append(...node.inputs.map((input) => edge(node, input)));
  }
  Object.assign(graph.style, { width: `${width}px`, height: `${height}px` });
  graph.prepend(edges);
}

// Another query's plans open at their costliest node, and the same one's stay where they were.
export function drawPlans(target, operators) {
  const { scrollLeft, scrollTop } = target;
  const ids = [...new Set(operators.map((node) => node.plan_id))];
  target.replaceChildren(ids.length ? "" : element("p", "empty", "It has run no plan."));
  for (const id of ids) {
    if (ids.length > 1) target.append(element("h3", "", `Plan ${id} of ${ids.length}`));
    const nodes = operators.filter((node) => node.plan_id === id).map((node) => ({ ...node }));
    drawPlan(target.appendChild(element("div", "graph")), nodes);
  }
  const query = String(operators[0]?.query_id);
  if (target.dataset.query === query) target.scrollTo(scrollLeft, scrollTop);
  else target.querySelector(".costliest")?.scrollIntoView({ block: "center", inline: "center" });
  target.dataset.query = query;
}
