
// The verdict, the findings, the tables and the notes, none of which changes with the selection.

function showSummary() {
  const totals = report.totals;
  $("verdict").textContent = report.verdict.text;
  $("verdict").classList.toggle("act", report.verdict.action_needed);
  $("verdict").classList.toggle("doubt", report.verdict.status === "inconclusive");
  $("explorer").hidden = totals.traces + data.marks.length === 0;
  $("search").hidden = totals.traces === 0;
  if (totals.traces > 0) $("period").textContent = period(Date.parse(totals.start), Date.parse(totals.end));
  const figures = [
    ["requests", totals.all_requests], ["slow requests", totals.requests], ["failed requests", totals.failed],
    ["slow etcd calls", totals.etcd_calls], ["failed etcd calls", totals.failed_etcd_calls], ["traces with an error, a client's own included", data.withError],
    ["stalls", totals.stalls], ["incidents", data.incidents],
  ];
  // A zero may only mean that the log which would show it is missing.
  $("totals").append(...figures.filter(([, n]) => n > 0).map(([name, n]) => element("div", {}, element("dt", {}, name), element("dd", {}, number(n)))));
  $("findings").append(...report.findings.map(findingCard));
  if (report.members.length > 0) $("findings").append(membersTable());
  const tables = [["Where the time went, by self time", report.time], ["Clients", report.clients], ["Resources", report.resources], ["etcd keys", report.keys], ["Webhooks", report.webhooks]];
  $("tables").append(...tables.filter(([, rows]) => rows.length > 0).map(([title, rows]) => totalsTable(title, rows)));
  views.push(() => ($("tables-note").hidden = !isNarrowed() && !state.search));
  $("notes").append(...[...report.unread.map(unreadNote), ...report.notes, ...omissions()].map((note) => element("li", {}, note)));
}

function unreadNote(warning) {
  return `Not understood, ${count(warning.count, "time")}: ${warning.text} (${warning.file}:${warning.line})`;
}

function membersTable() {
  const megabytes = (bytes) => (bytes ? `${number(Math.round(bytes / 1e6))} MB` : "?");
  const titles = ["Name", "Role", "Slow calls", "Slow syncs", "Late heartbeats", "Peer trouble", "Database", "Quota"];
  const cells = (m) => [
    [m.cluster, m.name].filter(Boolean).join(" "), m.role || "?",
    ...[m.slow_calls, m.slow_syncs, m.late_heartbeats, m.peer_trouble].map(number), megabytes(m.database_bytes), megabytes(m.quota_bytes),
  ];
  const row = (tag, texts) => element("tr", {}, texts.map((text, column) => element(tag, { className: column > 1 ? "number" : "" }, text)));
  return element("div", { id: "members", className: "scroll" }, element("h2", {}, "etcd members"),
    element("table", {}, element("thead", {}, row("th", titles)), element("tbody", {}, report.members.map((m) => row("td", cells(m))))));
}

function omissions() {
  return [
    omitted > 0 && `To keep this page small, ${count(omitted, "trace")} are left out of the list and the search, and have no waterfall. It keeps those that are cited, a sample of each finding's worst incident, and the slowest. The others count in every total and are shaded in the timeline; the flame graph says whether it has them. Use --since and --until to see a period in full.`,
    data.findings > report.findings.length && `Only the worst ${report.findings.length} of ${number(data.findings)} findings are shown; --format json has all.`,
    data.incidents > data.marks.length && `Only the worst ${number(data.marks.length)} of ${number(data.incidents)} incidents are marked in the timeline.`,
  ].filter(Boolean);
}

function findingCard(finding, index) {
  const incident = report.incidents[finding.worst_incident];
  const size = finding.requests === 0 && finding.etcd_calls > 0 ? count(finding.etcd_calls, "slow etcd call") : count(finding.requests, "slow request");
  const when = [
    finding.cluster,
    period(Date.parse(finding.start), Date.parse(finding.end)),
    finding.incidents > 1 && `${number(finding.incidents)} times`,
    finding.every_ns > 0 && `on average every ${duration(finding.every_ns / 1e6)}`,
    finding.requests + finding.etcd_calls > 0 && size,
    finding.worst_ns > 0 && `worst ${duration(finding.worst_ns / 1e6)}`,
    finding.incidents > 1 && finding.signs,
    finding.failed > 0 && `${number(finding.failed)} failed`,
  ];
  const rows = [
    [finding.incidents > 1 ? "The worst time" : "What", `${incident.summary} Confidence: ${incident.confidence}.`],
    ["Members", incident.members],
    ["Chain", incident.chain?.join(" → ")],
    ["Evidence", incident.evidence?.map(evidenceLine)],
    ["Damage", incident.damage?.map((text) => element("p", {}, text))],
    ["Next", incident.next],
  ];
  const show = () => {
    const [from, to] = [Date.parse(incident.start), Date.parse(incident.end)];
    const margin = Math.max((to - from) * 0.05, 100);
    update({ from: from - margin, to: to + margin, search: "", zoom: [] });
    $("timeline").focus();
  };
  return element("details", { className: "finding", open: index === 0 },
    element("summary", {},
      element("h3", {}, finding.title, finding.culprit && `: ${finding.culprit}`), " ",
      element("span", { className: "tag" }, finding.cause),
      element("span", { className: "when" }, when.filter(Boolean).join(" · "))),
    element("dl", {}, rows.filter(([, value]) => value).flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)])),
    element("button", { type: "button", onclick: show }, finding.incidents > 1 ? "Show the worst in the timeline" : "Show in the timeline"));
}

function evidenceLine(evidence) {
  const trace = traceById.get(evidence.trace_id);
  return element("p", { className: "evidence" }, evidence.text, " ",
    evidence.file && element("code", {}, `${evidence.file}:${evidence.line}`), " ",
    trace ? linkButton("open trace", () => openTrace(trace)) : evidence.trace_id && element("code", {}, evidence.trace_id));
}

function totalsTable(title, rows) {
  const cell = (tag, text) => element(tag, { className: "number" }, text);
  return element("div", {}, element("h2", {}, title), element("table", {},
    element("thead", {}, element("tr", {}, element("th", {}, "Name"), ["Count", "Total", "Worst", "Share"].map((name) => cell("th", name)))),
    element("tbody", {}, rows.map((row) => element("tr", {},
      element("td", {}, row.name, row.meaning && element("small", {}, row.meaning)),
      [number(row.count), duration(row.total_ns / 1e6), duration(row.worst_ns / 1e6), `${Math.round(row.share * 100)}%`].map((text) => cell("td", text)))))));
}
