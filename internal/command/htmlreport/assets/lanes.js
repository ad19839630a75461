
// Below the timeline's plot is a lane for each etcd member and API server, and last one for everything else.

const mostLanes = 12;
const laneKey = (cluster, service, name) => [cluster ?? "", service, name].join("\n");
const lanes = (data.lanes.length > 0 ? data.lanes : lanesOfStalls()).slice(0, mostLanes);
const laneIndex = new Map(lanes.map((lane, index) => [laneKey(lane.cluster, lane.service, lane.name), index]));
const laneNamed = (...key) => laneIndex.get(laneKey(...key)) ?? lanes.length;
const laneOfStall = (trace) => laneNamed(trace.cluster, trace.service, trace.instance);
const laneOfEvent = (event) => (event.member ? laneNamed(event.cluster, "etcd", event.member) : laneNamed(event.cluster, "kube-apiserver", event.server));

const downtimes = data.down
  .map((down) => ({ lane: laneNamed(down.cluster, down.service, down.instance || down.service), start: Date.parse(down.start), end: Date.parse(down.end) }))
  .filter((down) => down.lane < lanes.length);

// lanesOfStalls serves converted spans, which come with no list of logs.
function lanesOfStalls() {
  const stalls = data.traces.filter((trace) => trace.stall && trace.service === "etcd");
  const byKey = new Map(stalls.map((t) => [laneKey(t.cluster, t.service, t.instance), { cluster: t.cluster ?? "", service: t.service, name: t.instance }]));
  return [...byKey.keys()].sort().map((key) => byKey.get(key));
}

// distinguishing cuts a long name to the words in which it differs from its siblings.
function distinguishing(name, siblings, longest) {
  if (name.length <= longest) return name;
  const wordsOf = (text) => text.split(/(?=[-._/])/);
  const [own, others] = [wordsOf(name), siblings.map(wordsOf)];
  let [from, to] = [0, 0];
  while (from < own.length - 1 && others.every((words) => words[from] === own[from])) from++;
  while (from + to < own.length - 1 && others.every((words) => words.at(-1 - to) === own.at(-1 - to))) to++;
  const rest = own.slice(from, own.length - to).join("").replace(/^[-._/]/, "");
  return rest.length > longest ? `…${rest.slice(1 - longest)}` : rest;
}

const laneLabels = [...lanes.map((lane) => {
  const clusters = [...new Set(lanes.map((each) => each.cluster))];
  const siblings = lanes.filter((each) => each.cluster === lane.cluster && each.service === lane.service).map((each) => each.name);
  const name = distinguishing(lane.name, siblings, 12);
  const kind = lane.service === "etcd" || name.includes("api") ? "" : "api ";
  return (clusters.length > 1 ? `${distinguishing(lane.cluster, clusters, 10)} ` : "") + kind + name;
}), "others"].map(visible);
