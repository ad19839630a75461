
// One trace as a waterfall.

const linkMeanings = { candidate: "may belong with", outlived: "outlived its request", stall: "waited through", "read round": "shared the read round" };

function openTrace(trace) {
  update({ trace: trace.id });
}

// tracesNamed takes what --trace does: the beginning of a trace id or an audit id, with or without dashes.
function tracesNamed(name) {
  const plain = (id) => id.toLowerCase().replaceAll("-", "");
  const auditID = (trace) => new Map(pairs(trace.spans[0].attributes)).get("hindspan.audit_id") ?? "";
  if (traceById.has(plain(name))) return [traceById.get(plain(name))];
  return plain(name) ? data.traces.filter((trace) => [trace.id, auditID(trace)].some((id) => plain(id).startsWith(plain(name)))) : [];
}

function showTrace() {
  const found = tracesNamed(state.trace);
  const trace = found.length === 1 ? found[0] : null;
  $("missing-trace").hidden = Boolean(trace) || !state.trace;
  if (!trace) {
    const why = omitted > 0 ? "It may be one of those that were left out." : "It may be from another report.";
    $("missing-trace").textContent = found.length > 1
      ? `${count(found.length, "trace")} have an id that begins with ${visible(state.trace)}. Give more of it.`
      : `The trace ${visible(state.trace)} is not on this page. ${why} hindspan convert --trace finds it in the logs.`;
    $("trace").close();
    return;
  }
  const facts = [`${iso(trace.start).slice(0, 23)} UTC`, trace.client, trace.object, trace.place, `trace ${trace.id}`, trace.left && `${count(trace.left, "more span")} not shown`];
  $("trace-title").textContent = visible(trace.name);
  $("trace-note").textContent = visible(facts.filter(Boolean).join(" · "));
  $("waterfall").replaceChildren(...trace.spans.map((span, i) => spanRow(trace, span, trace.spans[i + 1])));
  if (!$("trace").open) $("trace").showModal();
  $("close-trace").focus();
}

function setUpTrace() {
  const close = () => update({ trace: "" });
  $("close-trace").onclick = close;
  $("trace").oncancel = close;
  views.push(showTrace);
}

function spanRow(trace, span, next) {
  const share = (ms) => `${(100 * ms) / Math.max(trace.duration, 0.001)}%`;
  const tone = span.error ? "failed" : trace.stall ? "stall" : toneOf(span.service);
  const bar = element("i");
  Object.assign(bar.style, { left: share(span.start), width: share(span.duration) });
  const attributes = pairs(span.attributes);
  const evidence = attributes.find(([key]) => key === "hindspan.join.evidence")?.[1];
  const name = element("span", { className: "name" },
    element("span", { className: "key" }, span.service === "etcd" && span.depth > 0 && evidence ? `etcd: ${span.name}` : span.name),
    span.links && element("span", { className: "tag" }, count(span.links.length / 2, "link")),
    span.meaning !== span.name && span.meaning && element("small", {}, span.meaning),
    evidence && element("small", {}, `joined by ${evidence}`),
    span.error && span.error !== next?.error && element("small", { className: "error" }, span.error));
  name.style.setProperty("--depth", span.depth);
  const links = pairs(span.links).map(([type, id]) => {
    const target = traceById.get(id);
    return [linkMeanings[type] ?? type, target ? linkButton(`${target.name}, ${duration(target.duration)}`, () => openTrace(target)) : id];
  });
  const rows = [["service", span.service], ["self time", duration(span.self)], ...links, ...attributes];
  return element("details", { className: `span ${tone}` },
    element("summary", {}, name,
      element("span", { className: "number", title: span.estimated ? "The bounds of this span are inferred" : "" }, `${span.estimated ? "~" : ""}${duration(span.duration)}`),
      element("span", { className: "track" }, bar)),
    element("dl", {}, rows.flatMap(([key, value]) => [element("dt", {}, key), element("dd", {}, value)])));
}
