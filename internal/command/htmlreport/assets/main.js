
showSummary();
setUpTimeline();
setUpFlame();
setUpRequests();
setUpTrace();

const darkScheme = matchMedia("(prefers-color-scheme: dark)");
darkScheme.onchange = drawTimeline;
$("theme").onclick = () => {
  const root = document.documentElement;
  root.className = (root.className || (darkScheme.matches ? "dark" : "light")) === "dark" ? "light" : "dark";
  drawTimeline();
};
addEventListener("popstate", followFragment);
followFragment();
