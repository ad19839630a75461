
// What is selected. It lives in the URL's fragment, so that a reload keeps it and Back retraces it.

// zoom is the path to a frame, trace the id of the one that is open, and sort a column with - before it for descending.
const initial = { ...whole, search: "", zoom: [], trace: "", sort: "-duration" };
const state = { ...initial };
// Each view is called with the traces in the period that match the search.
const views = [];
let lastChanged = "";

const isNarrowed = () => state.from > whole.from || state.to < whole.to;

// update changes the selection and redraws everything that depends on it.
function update(change) {
  const changed = Object.keys(change).join();
  const isStillTyping = changed === "search" && lastChanged === "search";
  Object.assign(state, change);
  lastChanged = changed;
  const fragment = stateAsFragment();
  if (fragment !== (location.hash || "#")) history[isStillTyping ? "replaceState" : "pushState"](null, "", fragment);
  if (changed === "trace") showTrace();
  else redraw();
}

function stateAsFragment() {
  const fields = new URLSearchParams();
  if (isNarrowed()) {
    fields.set("from", Math.floor(state.from));
    fields.set("to", Math.ceil(state.to));
  }
  if (state.search) fields.set("search", state.search);
  for (const key of state.zoom) fields.append("zoom", key);
  if (state.sort !== initial.sort) fields.set("sort", state.sort);
  if (state.trace) fields.set("trace", state.trace);
  return `#${fields}`;
}

// followFragment leaves the views alone if only the open trace has changed, so that a long list keeps its place.
function followFragment(event) {
  const viewOf = () => stateAsFragment().replace(/&?trace=[^&]*/, "");
  const before = viewOf();
  const fields = new URLSearchParams(location.hash.slice(1));
  const [from, to] = [Math.max(Number(fields.get("from")), whole.from), Math.min(Number(fields.get("to")), whole.to)];
  Object.assign(state, initial, from < to && { from, to });
  Object.assign(state, { search: fields.get("search") ?? "", zoom: fields.getAll("zoom"), trace: fields.get("trace") ?? "" });
  if (columns.some((column) => column.key === fields.get("sort")?.replace(/^-/, ""))) state.sort = fields.get("sort");
  lastChanged = "";
  if (event && viewOf() === before) showTrace();
  else redraw();
}

let searchWords = [];
const matchesSearch = (text) => searchWords.every((word) => text.includes(word));
// matchesElsewhere counts the traces that match the search, but lie outside the period.
let matchesElsewhere = 0;

function redraw() {
  searchWords = state.search.toLowerCase().split(/\s+/).filter(Boolean);
  const matching = searchWords.length > 0 ? data.traces.filter((trace) => matchesSearch(searchText(trace))) : data.traces;
  const selected = matching.filter((trace) => touchesPeriod(trace.start, trace.end));
  matchesElsewhere = matching.length - selected.length;
  for (const view of views) view(selected);
}

// searchText holds all that the page can show of a trace, apart from the names of attributes.
function searchText(trace) {
  const textsOf = (span) => {
    const attributes = new Map(pairs(span.attributes));
    const place = `${attributes.get("log.file.path")}:${attributes.get("hindspan.log.line")}`;
    const webhook = attributes.has("hindspan.webhook.name") ? "webhook" : "";
    return [`${span.service}: ${span.name}`, `(${span.meaning ?? ""})`, span.error ?? "", place, webhook, ...attributes.values(), ...(span.links ?? [])];
  };
  trace.text ??= [trace.id, trace.client, trace.object, iso(trace.start), iso(trace.end), ...trace.spans.flatMap(textsOf)].join("\n").toLowerCase();
  return trace.text;
}

function pairs(flat = []) {
  return flat.flatMap((key, i) => (i % 2 === 0 ? [[key, flat[i + 1]]] : []));
}
