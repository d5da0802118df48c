// Lays a directed graph out in columns, from left to right.

const gap = { across: 52, down: 18, band: 64 };

/**
 * Sets each node's column to the length of the longest path to it. A cycle is cut at the first node
 * that is still waiting.
 */
function assignColumns(nodes) {
  const waiting = new Map(nodes.map((node) => [node, node.sources.length]));
  const ready = nodes.filter((node) => node.sources.length === 0);
  while (waiting.size > 0) {
    const node = ready.pop() ?? waiting.keys().next().value;
    waiting.delete(node);
    for (const target of node.targets.filter((one) => waiting.has(one))) {
      target.column = Math.max(target.column, node.column + 1);
      waiting.set(target, waiting.get(target) - 1);
      if (waiting.get(target) === 0) ready.push(target);
    }
  }
}

function link(from, to) {
  from.targets.push(to);
  to.sources.push(from);
}

/** An edge gets an empty node in each column that it crosses. Edges from one node share those. */
function route(edges, nodes) {
  const lanes = new Map();
  for (const edge of edges) {
    edge.path = [edge.from];
    for (let column = edge.from.column + 1; column < edge.to.column; ++column) {
      const last = edge.path.at(-1);
      if (!lanes.has(last)) {
        const lane = { column, width: 0, height: 0, sources: [], targets: [] };
        nodes.push(lane);
        lanes.set(last, lane);
        link(last, lane);
      }
      edge.path.push(lanes.get(last));
    }
    link(edge.path.at(-1), edge.to);
    edge.path.push(edge.to);
  }
}

const mean = (values) => values.reduce((a, b) => a + b, 0) / values.length;

/** Moves each node as near to its neighbours on one side as the others in its column allow. */
function settle(column, side) {
  for (const node of column) {
    node.wanted = node[side].length > 0 ? mean(node[side].map((other) => other.y)) : node.y;
  }
  column.sort((a, b) => a.wanted - b.wanted);
  // Nodes that would overlap form a stack, which is centred on their wanted positions.
  const stacks = [];
  for (const node of column) {
    const height = node.height + gap.down;
    let stack = { nodes: [node], top: node.wanted - height / 2, height };
    while (stacks.length > 0 && stacks.at(-1).top + stacks.at(-1).height > stack.top) {
      const above = stacks.pop();
      const nodes = [...above.nodes, ...stack.nodes];
      const rise = ((above.top + above.height - stack.top) * stack.nodes.length) / nodes.length;
      stack = { nodes, top: above.top - rise, height: above.height + stack.height };
    }
    stacks.push(stack);
  }
  for (let { nodes, top } of stacks) {
    for (const node of nodes) {
      node.y = top + (node.height + gap.down) / 2;
      top += node.height + gap.down;
    }
  }
}

/**
 * Returns into how many bands, one below the other, to cut a drawing so that it is largest in a
 * pane. It is cut only while it would have to shrink much.
 */
function countBands(width, height, pane) {
  const scaleWith = (count) =>
    Math.min((pane.width * count) / width, pane.height / (count * (height + gap.band)));
  let count = 1;
  while (scaleWith(count) < 0.7 && scaleWith(count + 1) > 1.1 * scaleWith(count)) ++count;
  return count;
}

/**
 * Nodes have a width and a height, and get the `x` and `y` of their centre, and the `top` of their
 * band. Edges have the nodes `from` and `to`, and get the `path` of nodes along them. Returns the
 * size of the whole, which is shaped to suit the size of the `pane`.
 */
export function layOut(givenNodes, edges, pane) {
  const nodes = [...givenNodes];
  const unlink = () => nodes.forEach((node) => Object.assign(node, { sources: [], targets: [] }));
  unlink();
  for (const node of nodes) node.column = 0;
  for (const edge of edges) link(edge.from, edge.to);
  assignColumns(nodes);
  unlink();
  route(edges, nodes);

  const columns = [];
  for (const node of nodes) (columns[node.column] ??= []).push(Object.assign(node, { y: 0 }));
  for (let pass = 0; pass < 4; ++pass) {
    for (const column of [...columns].reverse()) settle(column, "targets");
    for (const column of columns) settle(column, "sources");
  }

  const greatest = (some, measure) => some.reduce((max, one) => Math.max(max, measure(one)), 0);
  const rise = -nodes.reduce((top, node) => Math.min(top, node.y - node.height / 2), Infinity);
  const height = greatest(nodes, (node) => node.y + rise + node.height / 2);
  const rooms = columns.map((column) => greatest(column, (node) => node.width));
  const length = rooms.reduce((sum, room) => sum + room + gap.across, 0);
  const bandLength = length / countBands(length, height, pane);
  let [covered, left, top, band] = [0, 0, 0, 0];
  columns.forEach((column, k) => {
    const room = rooms[k];
    if (k > 0 && covered + room / 2 > (band + 1) * bandLength) {
      [left, top, band] = [gap.across, top + height + gap.band, band + 1];
    }
    for (const node of column) {
      Object.assign(node, { x: left + room / 2, y: top + node.y + rise, room, top });
    }
    left += room + gap.across;
    covered += room + gap.across;
  });
  const width = greatest(nodes, (node) => node.x + node.room / 2) + (band > 0 ? gap.across / 2 : 0);
  return { width, height: top + height, isWrapped: band > 0 };
}
