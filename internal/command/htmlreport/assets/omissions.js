// A large page keeps only some traces, incidents and signals. These functions say what is left out of the period in view.

const shading = data.shading.map(([firstEnd, band, traces, ...offsets]) => {
  const [lastEnd, firstStart, lastStart] = offsets.map((offset) => firstEnd + offset);
  return { band, traces, firstStart, lastStart, firstEnd, lastEnd };
});

// touchesPeriod goes by whole milliseconds, as the shading does.
const touchesPeriod = (start, end) => Math.floor(end) >= Math.floor(state.from) && Math.floor(start) <= Math.floor(state.to);
const shadingInPeriod = () => shading.filter((cell) => touchesPeriod(cell.firstStart, cell.lastEnd));

// omittedInPeriod gives the fewest and the most traces that can be left out. They differ if the period cuts through a cell.
function omittedInPeriod() {
  const kept = data.traces.filter((trace) => touchesPeriod(trace.start, trace.end)).length;
  const lessKept = (cells) => Math.max(cells.reduce((sum, cell) => sum + cell.traces, 0) - kept, 0);
  const touching = omitted > 0 ? shadingInPeriod() : [];
  return [lessKept(touching.filter((cell) => touchesPeriod(cell.lastStart, cell.firstEnd))), lessKept(touching)];
}

function describeOmittedTraces() {
  const [fewest, most] = omittedInPeriod();
  if (most === 0) return "";
  const traces = `${fewest < most ? `${number(fewest)} to ` : ""}${count(most, "more trace")}`;
  return ` This is a sample: ${traces} of ${isNarrowed() ? "this period" : "the input"} cannot be listed or searched. Use --since and --until to see a period in full.`;
}

function describeOmittedSignals() {
  const unmarked = data.unmarked.filter(([start, end]) => touchesPeriod(start, end)).length;
  const abridged = data.marks.filter((mark) => mark.abridged && touchesPeriod(mark.start, mark.end)).length;
  if (unmarked + abridged === 0) return "";
  const alsoUnmarked = unmarked > 0 ? `, and ${number(unmarked)} of those are not marked` : "";
  return ` The signals of ${count(unmarked + abridged, "incident")} in this period are left out${alsoUnmarked}.`;
}
