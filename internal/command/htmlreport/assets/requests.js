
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
  $("requests-note").textContent = listed.length === 0 ? "Nothing matches."
    : `${count(listed.length, "trace")}${omitted > 0 ? `; ${number(omitted)} quicker ones in the whole input are not listed` : ""}.`;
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
  $("more").onclick = () => {
    rowsShown += 100;
    drawRequests();
  };
  views.push((selected) => {
    [listed, rowsShown] = [[...selected], firstRows];
    drawRequests();
  });
}
