
// The flame graph: the selected traces merged by name, built from self times so that nothing counts twice.

const frameHeight = 24;
let flameRoot;
// zoomPath is as much of the zoomed path as the period has. The list follows it too.
let zoomPath = [];

const frameKey = (name, service) => `${service}: ${name}`;

function childFrame(parent, name, service) {
  const key = frameKey(name, service);
  if (!parent.children.has(key)) parent.children.set(key, { key, name, service, parent, total: 0, children: new Map() });
  return parent.children.get(key);
}

function addSelfTime(frame, ms) {
  for (; frame; frame = frame.parent) frame.total += ms;
}

function mergeTraces(root, traces) {
  for (const trace of traces.filter((each) => each.counted)) {
    const stack = [root];
    for (const span of trace.spans) {
      const frame = childFrame(stack[span.depth], span.name, span.service);
      frame.meaning ??= span.meaning;
      stack[span.depth + 1] = frame;
      addSelfTime(frame, span.self);
    }
  }
}

function mergeBuckets(root) {
  const frames = [];
  for (const frame of data.frames) frames.push(childFrame(frames[frame.parent] ?? root, frame.name, frame.service));
  for (const bucket of data.buckets.filter((each) => each.start + data.bucketWidth > state.from && each.start <= state.to)) {
    for (let i = 0; i < bucket.self.length; i += 2) addSelfTime(frames[bucket.self[i]], bucket.self[i + 1]);
  }
}

function buildFlame(selected) {
  flameRoot = { name: "all", total: 0, children: new Map() };
  const isSample = omittedInPeriod()[1] > 0;
  const useBuckets = isSample && !state.search && state.to - state.from >= data.bucketWidth;
  if (useBuckets) mergeBuckets(flameRoot);
  else mergeTraces(flameRoot, selected);
  const traces = count(selected.filter((each) => each.counted).length, "trace");
  const listed = isSample ? `${traces} of the sample that this page keeps` : traces;
  const basis = useBuckets ? `all traces in the range, to the nearest ${duration(data.bucketWidth)}` : listed;
  $("flame-note").textContent = `${duration(flameRoot.total)} over ${basis}. Choose a frame to zoom in and list its requests.`;
  drawFlame();
}

function drawFlame() {
  let zoomed = flameRoot;
  zoomPath = [];
  for (const key of state.zoom) {
    if (!(zoomed.children.get(key)?.total > 0)) break;
    zoomed = zoomed.children.get(key);
    zoomPath.push(key);
  }
  const buttons = [];
  let rows = 0;
  const place = (frame, left, width, depth) => {
    const text = `${frame.name}: ${duration(frame.total)}, ${Math.round((100 * frame.total) / flameRoot.total)}%${frame.meaning ? `. ${frame.meaning}` : ""}`;
    const button = element("button", { type: "button", className: frame.parent ? toneOf(frame.service) : "all", title: text, onclick: () => zoomTo(frame) }, width > 2.5 && frame.name);
    button.setAttribute("aria-label", text);
    button.tabIndex = frame === zoomed ? 0 : -1; // the graph is one stop for Tab, and the arrow keys move in it
    Object.assign(button.style, { left: `${left}%`, width: `${width}%`, top: `${depth * frameHeight}px` });
    buttons.push((frame.button = button));
    rows = Math.max(rows, depth + 1);
  };
  const placeBelow = (frame, left, depth) => {
    for (const child of [...frame.children.values()].sort((a, b) => b.total - a.total)) {
      const width = (100 * child.total) / zoomed.total;
      if (width < 0.15) break;
      place(child, left, width, depth);
      placeBelow(child, left, depth + 1);
      left += width;
    }
  };
  if (flameRoot.total > 0) {
    pathTo(zoomed).forEach((frame, depth) => place(frame, 0, 100, depth));
    placeBelow(zoomed, 0, zoomPath.length + 1);
  }
  $("flame").replaceChildren(...buttons);
  $("flame").style.height = `${rows * frameHeight}px`;
  $("reset-flame").disabled = zoomPath.length === 0;
}

const pathTo = (frame) => (frame.parent ? [...pathTo(frame.parent), frame] : [frame]);

function zoomTo(frame) {
  update({ zoom: pathTo(frame).slice(1).map((each) => each.key) });
  $("flame").querySelector("[tabindex='0']")?.focus({ preventScroll: true });
}

// isBehindZoom reports whether a trace has a span at the end of the zoomed path.
function isBehindZoom(trace) {
  if (zoomPath.length === 0) return true;
  let matched = 0;
  return trace.counted && trace.spans.some((span) => {
    matched = Math.min(matched, span.depth);
    if (matched === span.depth && frameKey(span.name, span.service) === zoomPath[matched]) matched++;
    return matched === zoomPath.length;
  });
}

function setUpFlame() {
  $("reset-flame").onclick = () => zoomTo(flameRoot);
  $("flame").onkeydown = (event) => {
    const neighbour = { ArrowLeft: "previous", ArrowUp: "previous", ArrowRight: "next", ArrowDown: "next" }[event.key];
    if (!neighbour || event.altKey) return;
    event.preventDefault();
    event.target[`${neighbour}ElementSibling`]?.focus();
  };
  views.push(buildFlame);
}
