
// The report's document, none of which changes with the selection. It is built in Go, and only drawn here.

function showSummary() {
  const totals = data.totals;
  const [verdict, ...opening] = data.document.opening;
  $("verdict").textContent = visible(verdict.text);
  $("verdict").classList.toggle("act", data.verdict.action_needed);
  $("verdict").classList.toggle("doubt", data.verdict.status === "inconclusive");
  $("explorer").hidden = totals.traces + data.marks.length === 0;
  $("search").hidden = totals.traces === 0;
  if (trouble.to > 0) $("period").textContent = period(trouble.from, trouble.to);
  $("opening").append(...drawBlocks(opening));
  $("findings").append(...data.document.findings.map(findingCard));
  $("tables").append(...drawBlocks(data.document.tables ?? []));
  $("top").append(...drawBlocks(data.top ?? []));
  $("all-requests").hidden = !data.top;
  views.push(() => {
    $("tables-note").hidden = !isNarrowed() && !state.search;
    $("narrowed").hidden = !isNarrowed();
    $("narrowed").replaceChildren("The charts are narrowed to ", linkButton(period(state.from, state.to), () => $("timeline").focus()), ". ",
      linkButton("Show all", () => update(whole)));
  });
  $("notes").append(...[...data.document.notes.map((block) => block.text), ...omissions()].map((note) => element("li", {}, note)));
}

function drawBlocks(blocks) {
  return blocks.map((block) => {
    if (block.kind === "table") return drawTable(block);
    if (block.kind === "code") return element("pre", {}, block.text.split("\n").map((line) => element("div", {}, line)));
    return element("p", { className: block.tone ?? "" }, block.label && element("b", {}, `${block.label}: `), block.text);
  });
}

function drawTable(block) {
  const row = (tag, texts) => element("tr", {}, texts.map((text, n) => element(tag, { className: block.columns[n].number ? "number" : "" }, text)));
  return element("div", { className: "card scroll" }, block.label && element("h2", {}, block.label),
    element("table", {},
      element("thead", {}, row("th", block.columns.map((column) => column.title))),
      element("tbody", {}, block.rows.map((cells) => row("td", cells)))));
}

function omissions() {
  return [
    omitted > 0 && `To keep this page small, ${count(omitted, "trace")} are left out of the list and the search. `
      + "It keeps those that are cited, a sample of each finding's worst incident, and the slowest trace of as many incidents as fit. "
      + "The others count in every total and are shaded in the chart. Use --since and --until to see a period in full.",
    data.incidents > data.marks.length && `The timeline marks the worst ${number(data.marks.length)} of ${number(data.incidents)} incidents.`,
  ].filter(Boolean);
}

function findingCard([heading, when, ...blocks], index) {
  const fields = blocks.filter((block) => block.kind === "field");
  const worst = data.worst[index];
  const show = () => {
    const margin = Math.max((worst.end - worst.start) * 0.05, 100);
    update({ from: worst.start - margin, to: worst.end + margin, search: "", zoom: [] });
    $("timeline").focus();
  };
  const happenedOften = fields[0].label === "Times";
  return element("details", { className: "finding card", open: index === 0 },
    element("summary", {},
      element("h3", {}, heading.text), " ",
      element("span", { className: "tag" }, worst.cause),
      element("span", { className: "when" }, when.items[0].text)),
    element("dl", {}, fields.flatMap((field) => [element("dt", {}, field.label), element("dd", {}, field.items.map(drawItem))])),
    drawBlocks(blocks.filter((block) => block.kind !== "field")),
    element("button", { type: "button", onclick: show }, happenedOften ? "Show the worst in the chart" : "Show in the chart"));
}

function drawItem(item) {
  const trace = traceById.get(item.trace_id);
  return element("p", {}, item.text, " ",
    item.file && element("code", {}, [item.file, item.line].filter(Boolean).join(":")), " ",
    trace ? linkButton("open trace", () => openTrace(trace)) : item.trace_id && element("code", {}, item.trace_id));
}
