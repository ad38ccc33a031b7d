// The overview's chart. Its colours are those of the legend, so the style sheet decides them.
const HEIGHT = 210;
let drawn;

// The daemon counts days in UTC.
const day = (seconds) => new Date(seconds * 1000).toLocaleDateString("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });
const colour = (element, property = "color") => () => getComputedStyle(element)[property];

function draw(box) {
  const data = JSON.parse(box.dataset.series);
  const keys = [...document.querySelectorAll(".legend i")];
  const dayLabel = document.getElementById("legend-day");
  const rule = { stroke: colour(box, "borderTopColor"), width: 1 };
  const axis = { stroke: colour(box), font: `12px ${getComputedStyle(box).fontFamily}`, ticks: { show: false } };
  const steps = [1, 10, 100, 1e3, 1e4, 1e5, 1e6].flatMap((power) => [power, 2 * power, 5 * power]);

  function showValues({ cursor }) {
    const at = cursor.idx ?? data[0].length - 1;
    dayLabel.textContent = cursor.idx == null ? "" : day(data[0][at]);
    keys.forEach((key, number) => (key.nextElementSibling.textContent = data[number + 1][at].toLocaleString("en")));
  }

  const options = {
    width: box.clientWidth,
    height: HEIGHT,
    padding: [10, 18, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false } },
    scales: { x: { time: false }, y: { range: (_, least, most) => [0, Math.max(4, most * 1.05)] } },
    axes: [
      { ...axis, size: 30, space: 80, grid: { show: false }, incrs: [1, 2, 7, 14, 28, 56, 112, 364].map((days) => days * 86400), values: (_, ticks) => ticks.map(day) },
      { ...axis, grid: rule, incrs: steps, space: 36 },
    ],
    series: [{}, ...keys.map((key) => ({ stroke: colour(key), fill: colour(key, "outlineColor"), width: 2, points: { show: false } }))],
    hooks: { setCursor: [showValues] },
  };
  const chart = new uPlot(options, data, box);
  const resizing = new ResizeObserver(() => chart.setSize({ width: box.clientWidth, height: HEIGHT }));
  resizing.observe(box);
  return { box, chart, resizing, series: box.dataset.series };
}

function update() {
  const box = document.getElementById("chart");
  if (drawn?.box === box && drawn.series === box.dataset.series) return;
  drawn?.resizing.disconnect();
  drawn?.chart.destroy();
  drawn = box ? draw(box) : undefined;
}

const recolour = () => drawn?.chart.redraw(false);
addEventListener("themechange", recolour);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", recolour);
addEventListener("pageupdate", update);
update();
