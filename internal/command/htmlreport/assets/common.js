// Shared state and helpers. The files in this folder are joined into one module.

const data = JSON.parse(document.getElementById("data").textContent);
const $ = (id) => document.getElementById(id);

for (const trace of data.traces) {
  const root = trace.spans[0];
  Object.assign(trace, { name: root.name, service: root.service, duration: root.duration, end: trace.start + root.duration, error: root.error ?? "" });
}
const traceById = new Map(data.traces.map((trace) => [trace.id, trace]));
const omitted = data.omitted;

const events = data.marks
  .flatMap((mark) => (mark.events ?? []).map((event) => ({ ...event, cluster: mark.cluster, time: Date.parse(event.time) })))
  .sort((a, b) => a.time - b.time);
const rates = data.rates.map((rate) => ({ start: Date.parse(rate.start), width: rate.duration_ns / 1e6, perSecond: rate.requests / (rate.duration_ns / 1e9) }));

// trouble is the time of all traces, incidents and damage, and whole adds a margin to it.
const trouble = (() => {
  const times = [...data.marks.flatMap((mark) => [mark.start, mark.end]), ...events.map((event) => event.time)];
  if (data.totals.start) times.push(Date.parse(data.totals.start), Date.parse(data.totals.end) + 1);
  for (const line of data.charts.flatMap((chart) => chart.lines)) times.push(line.points[0][0], line.points.at(-1)[1]);
  const [from, to] = times.length > 0 ? [times.reduce((a, b) => Math.min(a, b)), times.reduce((a, b) => Math.max(a, b))] : [0, 0];
  return { from, to };
})();
const wholeMargin = Math.max((trouble.to - trouble.from) * 0.02, 200);
const whole = { from: Math.floor(trouble.from - wholeMargin), to: Math.ceil(trouble.to + wholeMargin) };

// element builds a node. Strings among the children become text, never markup.
// Control and direction characters would hide or reorder text, and act on a terminal that it is pasted into.
const visible = (text) => text.replace(/[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  const shown = children.flat().filter((child) => child !== null && child !== undefined && child !== false && child !== "");
  node.append(...shown.map((child) => (typeof child === "string" ? visible(child) : child)));
  return node;
}

function linkButton(text, onclick) {
  return element("button", { type: "button", className: "link", onclick }, text);
}

const number = (n) => n.toLocaleString("en-US");
const count = (n, thing) => `${number(n)} ${thing}${n === 1 ? "" : "s"}`;

function duration(ms) {
  if (ms < 1) return `${Math.round(ms * 1000)} µs`;
  if (ms < 1000) return `${Math.floor(ms)} ms`;
  if (ms < 10e3) return `${(ms / 1000).toFixed(2)} s`;
  if (ms < 600e3) return `${(ms / 1000).toFixed(1)} s`;
  if (ms < 7200e3) return `${Math.round(ms / 60e3)} min`;
  if (ms < 72 * 3600e3) return `${(ms / 3600e3).toFixed(1)} h`;
  return `${number(Math.round(ms / 86400e3))} days`;
}

const iso = (ms) => new Date(ms).toISOString().replace("T", " ");
const spansDays = iso(whole.from).slice(0, 10) !== iso(whole.to).slice(0, 10);
const clock = (ms) => iso(ms).slice(spansDays ? 0 : 11, 23);

function period(from, to) {
  const [a, b] = [iso(from), iso(to)];
  return `${a.slice(0, 19)} to ${b.slice(a.slice(0, 10) === b.slice(0, 10) ? 11 : 0, 19)} UTC`;
}

const toneOf = (service) => ({ etcd: "etcd", kine: "etcd", hindspan: "stall" })[service] ?? "api";
