// Builds the page from its report. Text goes in only as text nodes, so nothing in a report can become markup.
"use strict";

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("report").textContent);
const results = report.results.map((result, i) => ({ ...result, replay: byId("replays").children[i].textContent }));
const grouped = (count) => count.toLocaleString("en-US");
const hex = (number, digits) => "0x" + number.toString(16).padStart(digits, "0");
const colour = (name) => getComputedStyle(document.body).getPropertyValue(name);

function make(tag, children = [], properties = {}) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...[children].flat().filter((child) => child !== null));
  return element;
}

// A heading that starts with # is that of a column of numbers.
function fill(table, headings, rows) {
  const cell = (tag) => (content, i) => make(tag, content, headings[i]?.startsWith("#") ? { className: "number" } : {});
  const head = headings.length ? [make("tr", headings.map((heading) => heading.replace("#", "")).map(cell("th")))] : [];
  table.replaceChildren(...head, ...rows.map((row) => make("tr", row.map(cell("td")))));
  return table;
}

function groups(items, keyOf) {
  const found = new Map();
  for (const item of items) {
    if (!found.has(keyOf(item))) found.set(keyOf(item), []);
    found.get(keyOf(item)).push(item);
  }
  return [...found];
}

const counted = (items, keyOf) => groups(items, keyOf).map(([key, group]) => `${group.length} ${key}`).join(", ");
const targetOf = (result) => result.id.split("/")[1];
const total = (items, key) => items.reduce((sum, item) => sum + item[key], 0);

function showOverview() {
  const ran = results.filter((result) => result.status !== "skipped");
  fill(byId("covered"), ["Family", "#Cases", "Coverage", "Verdict"],
    groups(ran, (result) => `${result.family}, ${targetOf(result)}`).map(([name, group]) => [
      name, grouped(total(group, "cases")), counted(group, (result) => result.coverage),
      groups(group, (result) => result.status).map(([status, some]) => make("div", `${some.length} ${status}`, { className: status })),
    ]));

  const idle = results.filter((result) => result.status === "skipped" || result.status === "error");
  const gaps = groups(idle, (result) => `${result.status}: ${result.reason}`).map(([why, group]) => `${grouped(group.length)} ${why}`);
  const partly = ran.filter((result) => result.coverage !== "exhaustive");
  if (partly.length) gaps.push(`Not on every input: ${counted(partly, (result) => result.coverage)}`);
  if (total(results, "unjudged")) gaps.push(`${grouped(total(results, "unjudged"))} elements could not be judged`);
  if (!ran.some((result) => targetOf(result) === "cuda" && result.cases)) gaps.unshift("No device was checked");
  if (report.fallback) gaps.unshift(report.fallback);
  if (report.partial) gaps.unshift("The run was interrupted");
  if (report.shards) gaps.unshift(`This holds ${report.shards.held.length} of ${report.shards.count} shards`);
  gaps.push(...(report.unused_waivers ?? []).map((waiver) => `Unused waiver ${waiver}`));
  byId("uncovered").append(...(gaps.length ? gaps : ["Nothing: each check ran on every input"]).map((gap) => make("li", gap)));
  const { files = {}, variables = {}, ...about } = report.environment;
  const { started, commit } = report;
  const hardware = about.gpu === "none" ? about.cpu : `${about.gpu} and ${about.cpu}`;
  byId("origin").textContent = [started && started.replace("T", " ").replace("Z", " UTC"),
    commit && `commit ${commit.replace(/\b([0-9a-f]{12})[0-9a-f]+/g, "$1")}`, hardware].filter(Boolean).join(" · ");
  fill(byId("environment"), [], [about, variables, files].flatMap(Object.entries));
}

// Each axis has a title, and labels at even steps from its start to its end.
function withAxes(canvas, across, down) {
  const ticks = (labels, side) => make("div", labels.map((label) => make("span", label)), { className: `ticks ${side}` });
  return make("div", [make("div", down.title, { className: "title down" }), ticks(down.labels, "down"), canvas,
    ticks(across.labels, "across"), make("div", across.title, { className: "title across" })], { className: "axes" });
}

function mapOf(result) {
  const canvas = make("canvas", [], { width: 256, height: 256, className: "map", role: "img", ariaLabel: "Where it fails" });
  const pen = canvas.getContext("2d");
  pen.fillStyle = colour("--fail");
  let marked = 0;
  for (let cell = 0; cell < 65536; ++cell) {
    const word = parseInt(result.failure_map.substr(8 * (cell >> 5), 8), 16);
    if (((word >>> (cell & 31)) & 1) === 0) continue;
    pen.fillRect(cell & 255, cell >> 8, 1, 1);
    ++marked;
  }
  canvas.onmousemove = (event) => {
    const byte = (offset, size) => hex(Math.min(255, Math.floor((256 * offset) / size)), 2);
    canvas.title = `row ${byte(event.offsetY, canvas.clientHeight)}, column ${byte(event.offsetX, canvas.clientWidth)}`;
  };
  const isPair = result.witnesses[0]?.inputs.length > 1;
  const labels = [0, 64, 128, 192, 255].map((byte) => hex(byte, 2));
  return make("div", [make("h3", "Where it fails"),
    withAxes(canvas, { title: isPair ? "Top byte of b" : "Second byte of the input", labels },
      { title: isPair ? "Top byte of a" : "Top byte of the input", labels }),
    make("p", `${grouped(marked)} of 65,536 cells hold a mismatch.`, { className: "quiet" })]);
}

// A cell is a percentage of the bound, or 100 + n for up to 2^n bounds, or 255 for a wrong element that has no measure.
function paintOf(cell) {
  const strength = cell > 100 ? Math.min(100, 45 + 7 * (cell - 100)) : cell && 10 + 0.7 * cell;
  return `color-mix(in srgb, var(${cell > 100 ? "--fail" : "--link"}) ${strength}%, var(--page))`;
}

function shareText(cell) {
  if (cell <= 100) return `${cell}%`;
  return cell === 255 ? "wrong" : `${cell > 110 ? `2^${cell - 100}` : 2 ** (cell - 100)}×`;
}

function heatMapOf({ of, shape, columns, cells: digits }) {
  const cells = digits.match(/../g).map((pair) => parseInt(pair, 16));
  const length = shape.at(-1) ?? 1;
  const rows = shape.slice(0, -1).reduce((product, extent) => product * extent, 1);
  const span = (cell, count, extent) => `${grouped(Math.ceil((cell * extent) / count))} to ${grouped(Math.ceil(((cell + 1) * extent) / count) - 1)}`;
  const painted = (cell, title) => {
    const patch = make("i", [], { title });
    patch.style.background = paintOf(cell);
    return patch;
  };
  const grid = make("div", cells.map((cell, i) => painted(cell,
    `rows ${span(Math.floor(i / columns), cells.length / columns, rows)}, columns ${span(i % columns, columns, length)}: ${shareText(cell)}`)),
    { className: "map heat", role: "img", ariaLabel: "Where the errors lie" });
  grid.style.gridTemplateColumns = `repeat(${columns}, 1fr)`;
  const labelsTo = (extent) => (extent > 8 ? [0, extent >> 1, extent - 1] : [...new Set([0, extent - 1])]).map(grouped);
  return make("div", [make("h3", "Where the errors lie"),
    withAxes(grid, { title: "Column: the last axis", labels: labelsTo(length) }, { title: "Row: the other axes", labels: labelsTo(rows) }),
    make("p", ["Share of the bound: ", ...[0, 50, 100, 101, 104, 255].map((cell) => make("span", [painted(cell, ""), shareText(cell)]))],
      { className: "quiet legend" }),
    make("p", `Of ${of}; its shape is (${shape.join(", ")}). A cell shows its worst element.`, { className: "quiet" })]);
}

const spanText = ([kind, low, high]) => (kind === "nan" ? "NaN" : low === high ? low : `${low} to ${high}`);

// The number whose top 16 bits these are, for the types that have an exponent there.
function leadingValue(type, bits) {
  const fraction = { f16: 10, bf16: 7, f32: 7, f64: 4 }[type];
  if (!fraction) return "";
  const top = (1 << (15 - fraction)) - 1;
  const field = (bits >> fraction) & top;
  const low = (bits & ((1 << fraction) - 1)) / (1 << fraction);
  const size = field === top ? (low ? NaN : Infinity) : (low + (field ? 1 : 0)) * 2 ** (Math.max(field, 1) - (top >> 1));
  const value = Number((bits >> 15 ? -size : size).toPrecision(3));
  return Math.abs(value) >= 1e5 ? value.toExponential() : String(value);
}

let chart = null;

function drawErrors(result, canvas) {
  const type = result.id.split("_")[0];
  const errors = result.error_by_input.map(([, error]) => error);
  const axis = (text) => ({ title: { display: true, text }, grid: { color: colour("--line") } });
  Chart.defaults.color = colour("--quiet");
  chart = new Chart(canvas, {
    type: "scatter",
    data: { datasets: [{ data: result.error_by_input.map(([bin, error]) => ({ x: 64 * bin, y: error })),
                         backgroundColor: colour("--link"), pointRadius: 2, borderWidth: 0 }] },
    options: {
      animation: false, maintainAspectRatio: false,
      plugins: { legend: { display: false }, tooltip: { callbacks: {
        label: ({ raw }) => `${hex(raw.x, 4)} ${leadingValue(type, raw.x)}: ${raw.y.toPrecision(4)} ULP` } } },
      scales: {
        x: { ...axis("First operand: top 16 bits, and value"), min: 0, max: 65536,
             ticks: { stepSize: 8192, callback: (x) => (x < 65536 ? [hex(x, 4), leadingValue(type, x)] : "") } },
        y: { ...axis("Error in ULP"), beginAtZero: true, type: Math.max(...errors) > 100 ? "logarithmic" : "linear" },
      },
    },
  });
}

function showDetail(result) {
  const both = (bits, value) => `${value} (${bits})`;
  const section = (title, content) => [make("h3", title), make("div", content, { className: "scrolls" })];
  const plot = result.error_by_input ? make("canvas") : null;
  const facts = [
    `${grouped(result.mismatches)} of ${grouped(result.cases)} wrong; ${result.coverage}`, result.diagnosis, result.reason,
    result.pinned != null && `${grouped(result.pinned)} pinned to at most two patterns`,
    result.not_finite && `${grouped(result.not_finite)} wrongly NaN or infinite`,
    `Contract: ${result.contract.rules} (${result.contract.source})`, ...(result.notes ?? []),
    Object.entries(result.mismatches_by_region ?? {}).map(([region, count]) => `${grouped(count)} ${region}`).join(", "),
  ];
  const witnesses = result.witnesses.length ? result.witnesses : [result.worst].filter(Boolean);
  chart?.destroy();
  chart = null;
  byId("detail").replaceChildren(
    make("h2", [make("span", result.status, { className: result.status }), " ", result.id]),
    make("ul", facts.filter(Boolean).map((fact) => make("li", fact))),
    make("div", [
      result.failure_map ? mapOf(result) : null,
      result.error_map ? heatMapOf(result.error_map) : null,
      plot && make("div", [make("h3", "Error against input, where it is not correctly rounded"), make("div", plot, { className: "plot" })]),
    ], { className: "columns" }),
    ...(result.replay ? section("Replay", make("pre", result.replay)) : []),
    ...(witnesses.length ? section(result.witnesses.length ? "Witnesses" : "Worst case", fill(make("table"), ["Inputs", "Got", "Want", ""],
      witnesses.map(({ inputs, got, want, values, place }) => [
        inputs.map((bits, i) => both(bits, values.inputs[i])).join(", "), both(got, values.got), both(want, values.want), place ?? ""]))) : []),
    ...(result.failing_inputs?.length <= 20 ? section("Every mismatch lies within", fill(make("table"),
      [..."abc".slice(0, result.failing_inputs[0].length)], result.failing_inputs.map((box) => box.map(spanText)))) : []),
    ...(result.envelope ? section("Safe envelope", fill(make("table"), ["Ladder", "Safe to", "Limit"],
      result.envelope.map(({ ladder, safe_to, limit, fails }) => [
        ladder, safe_to ?? "nothing", make("span", limit ?? "none found", { className: fails ? "fail" : "" })]))) : []),
    ...(result.shapes?.judged ? section("Shapes", make("ul", [
      `${grouped(result.shapes.judged)} judged, with ${result.shapes.ranges}`, `Arguments also ${result.shapes.forms || "in no other form"}`,
      ...(result.shapes.not_tried ? [`Not tried: ${result.shapes.not_tried}`] : []),
      ...result.shapes.refused.map((refusal) => `Refused ${refusal}`)].map((fact) => make("li", fact)))) : []));
  if (plot) drawErrors(result, plot);
}

const gravity = ["fail", "error", "waived", "pass", "skipped"];
const ordered = [...results].sort((a, b) => gravity.indexOf(a.status) - gravity.indexOf(b.status));

function showChecks() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const text = (result) => [result.id, result.family, result.status, result.coverage, result.diagnosis, result.reason].join(" ").toLowerCase();
  const found = ordered.filter((result) => words.every((word) => text(result).includes(word)));
  byId("found").textContent = `${grouped(found.length)} of ${grouped(results.length)}`;
  const open = (result) => () => {
    showDetail(result);
    if (window === window.top) location.hash = encodeURI(result.id);
    byId("detail").focus();
  };
  fill(byId("checks"), ["Check", "Status", "Coverage", "#Cases", "#Wrong", "#Largest ULP", "Cause"], found.map((result) => [
    make("button", result.id, { onclick: open(result) }), make("span", result.status, { className: result.status }), result.coverage,
    grouped(result.cases), grouped(result.mismatches), result.max_ulp?.toPrecision(4) ?? "", result.diagnosis ?? result.reason ?? ""]));
}

const showChosen = () => showDetail(results.find((result) => "#" + encodeURI(result.id) === location.hash) ?? ordered[0]);

byId("search").value = new URLSearchParams(location.search).get("search") ?? "";
byId("search").oninput = showChecks;
window.onhashchange = showChosen;
matchMedia("(prefers-color-scheme: dark)").onchange = showChosen;
showOverview();
showChecks();
showChosen();
