
// The list of requests.

const columns = [
  { key: "name", title: "Name", cell: (trace) => linkButton(trace.name, () => openTrace(trace)) },
  { key: "duration", title: "Duration", className: "number", cell: (trace) => duration(trace.duration) },
  { key: "start", title: "Start", cell: (trace) => clock(trace.start) },
  { key: "end", title: "End", cell: (trace) => clock(trace.end) },
  { key: "client", title: "Client" },
  { key: "object", title: "Object" },
  { key: "error", title: "Error", className: "error" },
];
const firstRows = 15;
const order = { key: "duration", sign: -1 };
let listed = [];
let rowsShown = firstRows;

function drawRequests() {
  const { key, sign } = order;
  listed.sort((a, b) => sign * (a[key] < b[key] ? -1 : a[key] > b[key] ? 1 : 0) || a.start - b.start);
  for (const column of columns) {
    if (column.key === key) column.header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    else column.header.removeAttribute("aria-sort");
  }
  $("requests").tBodies[0].replaceChildren(...listed.slice(0, rowsShown).map((trace) => element("tr", {}, columns.map((column) =>
    element("td", { className: column.className ?? "", title: column.cell ? "" : trace[column.key] }, column.cell ? column.cell(trace) : trace[column.key])))));
  $("more").hidden = listed.length <= rowsShown;
  $("requests-note").textContent = describeList();
  $("search-note").textContent = state.search && `${count(listed.length, "trace")}; Enter goes to the list`;
}

function describeList() {
  const conditions = [
    isNarrowed() && "in this period",
    state.search && `with “${visible(state.search)}”`,
    state.zoom.length > 0 && `behind the frame “${visible(state.zoom.at(-1))}”`,
  ];
  const sample = omitted > 0 ? ` This is a sample: ${count(omitted, "trace")} of the whole input cannot be listed or searched.` : "";
  return `${[count(listed.length, "trace"), ...conditions].filter(Boolean).join(" ")}.${sample}`;
}

function setUpRequests() {
  for (const column of columns) {
    const sort = () => {
      order.sign = order.key === column.key ? -order.sign : column.key === "duration" || column.key === "error" ? -1 : 1;
      order.key = column.key;
      drawRequests();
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
    rowsShown += 100;
    drawRequests();
  };
  views.push((selected) => {
    [listed, rowsShown] = [selected.filter(isBehindZoom), firstRows];
    if ($("search").value.trim() !== state.search) $("search").value = state.search;
    drawRequests();
  });
}
