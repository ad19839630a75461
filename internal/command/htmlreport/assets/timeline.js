
// The timeline: each request is a dot at its end time and duration, on a log scale.

const bandsPerDoubling = 3;
const laneHeight = 16;
const plot = { left: Math.max(52, 12 + 6.4 * Math.max(...laneLabels.map((label) => label.length))), right: 8, top: 22, bottom: 26 + laneHeight * (lanes.length + 1) };
const longest = data.traces.reduce((most, trace) => (trace.stall ? most : Math.max(most, trace.duration)), 1000) * 1.4;
const shortest = 70;
let timelineTraces = [];
let dragging = null;

function timelineScale() {
  const { width, height } = $("timeline").getBoundingClientRect();
  const [inner, floor] = [width - plot.left - plot.right, height - plot.bottom];
  return {
    width, height, floor,
    lane: (index) => floor + 10 + laneHeight * index,
    x: (time) => plot.left + ((time - state.from) / (state.to - state.from)) * inner,
    y: (ms) => floor - (Math.log(Math.min(Math.max(ms, shortest), longest) / shortest) / Math.log(longest / shortest)) * (floor - plot.top),
    time: (x) => state.from + Math.min(Math.max((x - plot.left) / inner, 0), 1) * (state.to - state.from),
  };
}

// A canvas cannot read light-dark() from a variable, but an element's colour resolves it.
function palette() {
  const canvas = $("timeline");
  return Object.fromEntries(["api", "etcd", "failed", "stall", "incident", "faint", "line", "ink"].map((name) => {
    canvas.style.color = `var(--${name})`;
    return [name, getComputedStyle(canvas).color];
  }));
}

function drawTimeline() {
  const canvas = $("timeline");
  const scale = timelineScale();
  const colours = palette();
  [canvas.width, canvas.height] = [scale.width * devicePixelRatio, scale.height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  const fill = (colour, alpha, ...box) => {
    [pen.fillStyle, pen.globalAlpha] = [colour, alpha];
    pen.fillRect(...box);
    pen.globalAlpha = 1;
  };
  const stretch = (from, to) => [scale.x(from), Math.max(scale.x(to) - scale.x(from), 2)];
  drawAxes(pen, scale, colours);
  pen.beginPath();
  pen.rect(plot.left, 0, scale.width - plot.left - plot.right, scale.height);
  pen.clip();
  drawRates(pen, scale, colours);

  let labelled = -Infinity;
  for (const mark of data.marks.filter((m) => m.end >= state.from && m.start <= state.to).sort((a, b) => a.start - b.start)) {
    const [x, width] = stretch(mark.start, mark.end);
    fill(colours.incident, 0.12, x, plot.top - 4, width, scale.floor - plot.top + 4);
    const name = visible([mark.cause, mark.culprit && distinguishing(mark.culprit, [""], 28)].filter(Boolean).join(": "));
    const size = pen.measureText(name).width;
    const at = Math.min(Math.max(x, plot.left), scale.width - plot.right - size);
    if (at > labelled) {
      pen.fillText(name, at, 12);
      labelled = at + size + 10;
    }
  }
  for (const down of downtimes) {
    const [x, width] = stretch(down.start, down.end);
    fill(colours.failed, 0.35, x, scale.lane(down.lane) - 6, width, 12);
  }
  for (const { firstEnd, lastEnd, band, traces } of omitted > 0 && !state.search ? shadingInPeriod().filter((cell) => cell.band >= 0) : []) {
    const [x, width] = stretch(firstEnd, lastEnd);
    const [top, bottom] = [1, 0].map((edge) => scale.y(2 ** ((band + edge) / bandsPerDoubling)));
    fill(colours.faint, Math.min(0.12 + Math.log10(traces) / 10, 0.5), x, top, width, Math.max(bottom - top, 2));
  }
  for (const trace of timelineTraces) {
    if (trace.stall) {
      const [x, width] = stretch(trace.start, trace.end);
      fill(colours.stall, 0.75, x, scale.lane(laneOfStall(trace)) - 4, width, 8);
      continue;
    }
    pen.fillStyle = pen.strokeStyle = colours[trace.error ? "failed" : toneOf(trace.service)];
    pen.globalAlpha = 0.7;
    pen.beginPath();
    pen.arc(dotX(scale, trace), scale.y(trace.duration), 2.6, 0, 2 * Math.PI);
    if (trace.end > state.to) pen.stroke();
    else pen.fill();
  }
  pen.globalAlpha = 1;
  for (const event of events) drawEvent(pen, scale, colours, event);
  if (dragging) fill(colours.api, 0.18, dragging.from, 0, dragging.to - dragging.from, scale.floor);
  else drawCharts();
}

const eventsInPeriod = () => events.filter((event) => event.time >= state.from && event.time <= state.to);

// A request that ends after the period is a ring at its edge.
const dotX = (scale, trace) => Math.min(scale.x(trace.end), scale.x(state.to) - 3);

function drawEvent(pen, scale, colours, event) {
  const [x, y] = [scale.x(event.time), scale.lane(laneOfEvent(event))];
  pen.fillStyle = event.damage ? colours.failed : colours.ink;
  pen.beginPath();
  for (const [dx, dy] of [[0, -5], [4, 0], [0, 5], [-4, 0]]) pen.lineTo(x + dx, y + dy);
  pen.fill();
}

function drawRates(pen, scale, colours) {
  const shown = rates.filter((rate) => rate.start + rate.width > state.from && rate.start < state.to);
  const peak = Math.max(0, ...shown.map((rate) => rate.perSecond));
  [pen.fillStyle, pen.globalAlpha] = [colours.faint, 0.16];
  for (const rate of shown) {
    const [left, right] = [rate.start, rate.start + rate.width].map((time) => Math.round(scale.x(time)));
    const height = (rate.perSecond / peak) * (scale.floor - plot.top) * 0.5;
    pen.fillRect(left, scale.floor - height, Math.max(right - left, 1), height);
  }
  pen.globalAlpha = 1;
  $("rate-key").hidden = shown.length === 0;
  $("rate-key").textContent = `all requests, up to ${number(Math.ceil(peak))} a second`;
}

function drawAxes(pen, scale, colours) {
  const label = (text, align, x, y) => {
    [pen.fillStyle, pen.textAlign] = [colours.faint, align];
    pen.fillText(text, x, y);
    pen.textAlign = "left";
  };
  const levels = [[100, "100 ms"], [300, "300 ms"], [1e3, "1 s"], [3e3, "3 s"], [10e3, "10 s"], [60e3, "1 min"], [600e3, "10 min"], [3600e3, "1 h"]];
  for (const [ms, text] of levels.filter(([ms]) => ms < longest)) {
    pen.fillStyle = colours.line;
    pen.fillRect(plot.left, Math.round(scale.y(ms)), scale.width - plot.left - plot.right, 1);
    label(text, "right", plot.left - 6, scale.y(ms) + 4);
  }
  laneLabels.forEach((name, index) => {
    label(name, "right", plot.left - 6, scale.lane(index) + 4);
    pen.fillStyle = colours.line;
    pen.fillRect(plot.left, scale.lane(index), scale.width - plot.left - plot.right, 1);
  });
  // No step is over twice the one before, so even a phone's width has two labels.
  const wanted = (state.to - state.from) / Math.max(Math.floor(scale.width / 130), 4.5);
  const steps = [5, 10, 15, 25, 50, 100, 150, 250, 500, 1e3, 2e3, 3e3, 5e3, 10e3, 15e3, 30e3, 60e3, 120e3, 180e3, 300e3, 600e3, 900e3, 1800e3,
    3600e3, 2 * 3600e3, 3 * 3600e3, 6 * 3600e3, 12 * 3600e3];
  const step = steps.find((each) => each >= wanted) ?? Math.ceil(wanted / 86400e3) * 86400e3;
  const [first, last] = step < 1e3 ? [11, 23] : step < 60e3 ? [11, 19] : step < 86400e3 ? [spansDays ? 5 : 11, 16] : [0, 10];
  let taken = 0;
  for (let time = Math.ceil(state.from / step) * step; time <= state.to; time += step) {
    const [text, x] = [iso(time).slice(first, last), scale.x(time)];
    const half = pen.measureText(text).width / 2;
    if (x - half < taken || x + half > scale.width) continue;
    label(text, "center", x, scale.height - 6);
    taken = x + half + 6;
  }
}

function narrowTo(from, to) {
  const width = Math.min(Math.max(to - from, 20), whole.to - whole.from);
  const start = Math.min(Math.max(from, whole.from), whole.to - width);
  update({ from: start, to: start + width });
}

function traceNear(x, y) {
  const scale = timelineScale();
  const distance = (trace) => (trace.stall
    ? Math.hypot(Math.max(scale.x(trace.start) - x, x - scale.x(trace.end), 0), scale.lane(laneOfStall(trace)) - y)
    : Math.hypot(dotX(scale, trace) - x, scale.y(trace.duration) - y));
  return timelineTraces.filter((trace) => distance(trace) < 7).sort((a, b) => distance(a) - distance(b))[0];
}

function eventsNear(x, y) {
  const scale = timelineScale();
  return events.filter((event) => Math.hypot(scale.x(event.time) - x, scale.lane(laneOfEvent(event)) - y) < 7);
}

const describeEvent = (event) => visible(`${clock(event.time)} ${event.text} (${event.file}:${event.line})`);

let openEvents = [];

const matchesEvent = (event) => matchesSearch(describeEvent(event).toLowerCase());
const eventsMatching = () => (state.search ? eventsInPeriod().filter(matchesEvent) : []);

function showEvents(some) {
  const mostShown = 8;
  const lines = some.slice(0, mostShown).map(describeEvent);
  if (some.length > mostShown) lines.push(`and ${number(some.length - mostShown)} more; narrow the period to read them`);
  openEvents = some;
  $("signals").replaceChildren(...lines.map((line) => element("li", {}, line)));
}

// stepThroughEvents opens the next signal in the period, or the previous one.
function stepThroughEvents(step) {
  const all = eventsInPeriod();
  const open = all.indexOf(openEvents[0]);
  if (all.length > 0) showEvents([all.at((open < 0 ? Math.min(step, 0) : open + step) % all.length)]);
}

function setUpTimeline() {
  const canvas = $("timeline");
  canvas.style.height = `${190 + plot.bottom}px`;
  canvas.onpointerdown = (event) => {
    dragging = { from: event.offsetX, to: event.offsetX };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (dragging) {
      dragging.to = event.offsetX;
      drawTimeline();
      return;
    }
    const trace = traceNear(event.offsetX, event.offsetY);
    canvas.title = eventsNear(event.offsetX, event.offsetY).slice(0, 8).map(describeEvent).join("\n") || (trace ? `${visible(trace.name)}, ${duration(trace.duration)}` : "");
  };
  canvas.onpointercancel = () => {
    dragging = null;
    drawTimeline();
  };
  canvas.onpointerup = (event) => {
    if (!dragging) return;
    const [left, right] = [dragging.from, event.offsetX].sort((a, b) => a - b);
    const scale = timelineScale();
    canvas.onpointercancel();
    if (right - left > 4) return narrowTo(scale.time(left), scale.time(right));
    showEvents(eventsNear(event.offsetX, event.offsetY));
    const trace = traceNear(event.offsetX, event.offsetY);
    if (trace && openEvents.length === 0) openTrace(trace);
  };
  canvas.onkeydown = (event) => {
    const quarter = (state.to - state.from) / 4;
    const moves = { "+": [1, -1], "=": [1, -1], "-": [-2, 2], ArrowLeft: [-1, -1], ArrowRight: [1, 1], Escape: [-1e9, 1e9] };
    const move = moves[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "n" || event.key === "p") stepThroughEvents(event.key === "n" ? 1 : -1);
    if (!move) return;
    event.preventDefault();
    narrowTo(state.from + move[0] * quarter, state.to + move[1] * quarter);
  };
  $("reset-range").onclick = () => update(whole);
  new ResizeObserver(drawTimeline).observe(canvas);
  views.push((selected) => {
    timelineTraces = selected;
    showEvents(eventsMatching());
    const sample = omittedInPeriod()[1] > 0 ? ` The dots are a sample; the shading has all traces, to the nearest ${duration(data.shadingWidth)}.` : "";
    $("range").textContent = `${period(state.from, state.to)}.${sample}${describeOmittedSignals()}`;
    $("down-key").hidden = !downtimes.some((down) => touchesPeriod(down.start, down.end));
    $("reset-range").disabled = !isNarrowed();
    drawTimeline();
  });
}
