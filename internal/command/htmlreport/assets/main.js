
showSummary();
setUpTimeline();
setUpFlame();
setUpRequests();
$("close-trace").onclick = () => $("trace").close();

const darkScheme = matchMedia("(prefers-color-scheme: dark)");
darkScheme.onchange = drawTimeline;
$("theme").onclick = () => {
  const root = document.documentElement;
  root.className = (root.className || (darkScheme.matches ? "dark" : "light")) === "dark" ? "light" : "dark";
  drawTimeline();
};
update({});
