
// The list of requests.

const columns = [
  { key: "name", title: "Name", cell: (trace) => linkButton(trace.name, () => openTrace(trace)) },
  { key: "duration", title: "Duration", className: "number", cell: (trace) => duration(trace.duration) },
  { key: "start", title: "Start", cell: (trace) => clock(trace.start) },
  { key: "end", title: "End", cell: (trace) => clock(trace.end) },
  { key: "client", title: "Client" },
  { key: "object", title: "Object", className: "object" },
  { key: "error", title: "Error", className: "error" },
];
const firstRows = 15;
const order = () => ({ key: state.sort.replace(/^-/, ""), sign: state.sort.startsWith("-") ? -1 : 1 });
let listed = [];
let rowsShown = firstRows;
// besideZoom counts the traces in the period that match the search, but are not behind the zoomed frame.
let besideZoom = 0;

function drawRequests() {
  const { key, sign } = order();
  listed.sort((a, b) => sign * (a[key] < b[key] ? -1 : a[key] > b[key] ? 1 : 0) || a.start - b.start);
  for (const column of columns) {
    if (column.key === key) column.header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    else column.header.removeAttribute("aria-sort");
  }
  $("requests").tBodies[0].replaceChildren(...listed.slice(0, rowsShown).map((trace) => element("tr", {}, columns.map((column) =>
    element("td", { className: column.className ?? "", title: column.cell ? "" : trace[column.key] }, column.cell ? column.cell(trace) : trace[column.key])))));
  $("more").hidden = listed.length <= rowsShown;
  $("requests-note").textContent = describeList();
  $("search-note").replaceChildren(...describeSearch());
}

function describeSearch() {
  if (!state.search) return [];
  const signals = eventsMatching().length;
  const found = [count(listed.length, "trace"), signals > 0 && `${count(signals, "signal")} under the timeline`].filter(Boolean).join(", ");
  const elsewhere = matchesElsewhere + events.filter(matchesEvent).length - signals;
  const more = [
    besideZoom > 0 && linkButton(`${number(besideZoom)} more outside the zoomed frame`, () => update({ zoom: [] })),
    elsewhere > 0 && linkButton(`${number(elsewhere)} more outside this period`, () => update(whole)),
  ].filter(Boolean);
  return [found, ...(more.length > 0 ? more : ["Enter goes to the list"]).flatMap((part) => ["; ", part])];
}

// explainEmptyList serves a period that has no traces, on this page or off it.
function explainEmptyList() {
  if (listed.length > 0 || state.search || zoomPath.length > 0) return "";
  const marks = data.marks.filter((mark) => touchesPeriod(mark.start, mark.end));
  if (marks.some((mark) => mark.traces > 0)) return " The incident that is marked here has its traces at other times.";
  if (marks.some((mark) => mark.failed > 0)) return " The requests that failed here did so too quickly to be traced. The finding says whose they were.";
  if (eventsInPeriod().length > 0) return " Only log lines show this period's trouble. Press n on the timeline to read them.";
  return " Nothing was slow in it.";
}

function describeList() {
  const conditions = [
    isNarrowed() && "in this period",
    state.search && `with “${visible(state.search)}”`,
    zoomPath.length > 0 && `behind the frame “${visible(zoomPath.at(-1))}”`,
  ];
  return `${[count(listed.length, "trace"), ...conditions].filter(Boolean).join(" ")}.${describeOmittedTraces() || explainEmptyList()}`;
}

function setUpRequests() {
  for (const column of columns) {
    const sort = () => {
      const isDescending = order().key === column.key ? order().sign > 0 : column.key === "duration" || column.key === "error";
      update({ sort: (isDescending ? "-" : "") + column.key });
    };
    column.header = element("th", { scope: "col", className: column.className === "number" ? "number" : "" }, linkButton(column.title, sort));
  }
  $("requests").tHead.append(element("tr", {}, columns.map((column) => column.header)));
  $("search").oninput = (event) => update({ search: event.target.value.trim() });
  $("search").onkeydown = (event) => {
    // A handler that returns false cancels the key, so this one must return nothing.
    if (event.key === "Enter") $("requests-title").focus();
  };
  $("more").onclick = () => {
    const firstNew = rowsShown;
    rowsShown += 100;
    drawRequests();
    $("requests").tBodies[0].rows[firstNew].querySelector("button").focus({ preventScroll: true });
  };
  views.push((selected) => {
    [listed, rowsShown] = [selected.filter(isBehindZoom), firstRows];
    besideZoom = selected.length - listed.length;
    if ($("search").value.trim() !== state.search) $("search").value = state.search;
    drawRequests();
  });
}
