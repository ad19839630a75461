
// The series of Prometheus' history that the findings rest on, under the timeline and on its time axis.

const chartTones = ["api", "failed", "etcd", "stall", "incident", "ink", "faint"];
const chartFigures = {
  seconds: (level) => (level < 0.001 ? `${Math.round(level * 1e6)} µs` : duration(level * 1000)),
  bytes: (level) => `${number(Math.round(level / 1e6))} MB`,
  share: (level) => `${Math.round(level * 100)}%`,
  "per-second": (level) => `${level.toFixed(1)}/s`,
  number: (level) => `${Math.round(level * 100) / 100}`,
};

function drawChart(canvas, chart) {
  const [scale, colours] = [timelineScale(), palette()];
  const { height } = canvas.getBoundingClientRect();
  [canvas.width, canvas.height] = [scale.width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const shown = chart.lines.map((line) => line.points.filter(([start, end]) => touchesPeriod(start, end)));
  const highest = shown.flat().reduce((most, [, , level]) => Math.max(most, level), 0);
  const y = (level) => height - 6 - (level / (highest || 1)) * (height - 14);
  [pen.font, pen.textAlign] = ["11px system-ui, sans-serif", "right"];
  for (const level of new Set([0, highest])) {
    pen.fillStyle = colours.line;
    pen.fillRect(plot.left, Math.round(y(level)), scale.width - plot.left - plot.right, 1);
    pen.fillStyle = colours.faint;
    pen.fillText(level === 0 ? "0" : chartFigures[chart.unit](level), plot.left - 6, y(level) + 4);
  }
  pen.rect(plot.left, 0, scale.width - plot.left - plot.right, height);
  pen.clip();
  shown.forEach((points, index) => {
    [pen.strokeStyle, pen.lineWidth] = [colours[chartTones[index % chartTones.length]], 1.5];
    pen.beginPath();
    points.forEach(([start, end, level], n) => {
      const followsOn = n > 0 && start - points[n - 1][1] < (end - start) / 2; // a missing scrape stays a gap
      pen[followsOn ? "lineTo" : "moveTo"](scale.x(followsOn ? points[n - 1][1] : start), y(level));
      pen.lineTo(scale.x(end), y(level));
    });
    pen.stroke();
  });
  canvas.setAttribute("aria-label", visible(`${chart.title}, at most ${chartFigures[chart.unit](highest)} in this period`));
}

const chartCanvases = data.charts.map((chart) => {
  const keys = chart.lines.map((line, index) => element("span", { className: `key line ${chartTones[index % chartTones.length]}` }, line.instance));
  const canvas = element("canvas", { role: "img" });
  const title = element("strong", {}, [chart.cluster, chart.title].filter(Boolean).join(": "));
  $("charts").append(element("figure", {}, element("figcaption", { className: "legend" }, title, ...keys), canvas));
  return canvas;
});

function drawCharts() {
  data.charts.forEach((chart, index) => drawChart(chartCanvases[index], chart));
}
