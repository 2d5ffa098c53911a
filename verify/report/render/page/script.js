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
const total = (items, key) => items.reduce((sum, item) => sum + item[key], 0);

function showOverview() {
  const ran = results.filter((result) => result.status !== "skipped");
  fill(byId("covered"), ["Family", "#Cases", "Coverage", "Verdict"],
    groups(ran, (result) => `${result.family}, ${result.id.split("/")[1]}`).map(([name, group]) => [
      name, grouped(total(group, "cases")), counted(group, (result) => result.coverage),
      groups(group, (result) => result.status).map(([status, some]) => make("div", `${some.length} ${status}`, { className: status })),
    ]));

  const idle = results.filter((result) => result.status === "skipped" || result.status === "error");
  const gaps = groups(idle, (result) => `${result.status}: ${result.reason}`).map(([why, group]) => `${grouped(group.length)} ${why}`);
  const partly = ran.filter((result) => result.coverage !== "exhaustive");
  if (partly.length) gaps.push(`Not on every input: ${counted(partly, (result) => result.coverage)}`);
  if (total(results, "unjudged")) gaps.push(`${grouped(total(results, "unjudged"))} elements could not be judged`);
  if (!ran.some((result) => result.id.includes("/cuda/") && result.cases)) gaps.unshift("No device was checked");
  if (report.fallback) gaps.unshift(report.fallback);
  if (report.partial) gaps.unshift("The run was interrupted");
  if (report.shards) gaps.unshift(`This holds ${report.shards.held.length} of ${report.shards.count} shards`);
  gaps.push(...(report.unused_waivers ?? []).map((waiver) => `Unused waiver ${waiver}`));
  byId("uncovered").append(...(gaps.length ? gaps : ["Nothing: each check ran on every input"]).map((gap) => make("li", gap)));
  const { files = {}, variables = {}, ...about } = report.environment;
  fill(byId("environment"), [], [about, variables, files].flatMap(Object.entries));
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
    const byte = (offset) => hex(Math.min(255, Math.floor((256 * offset) / canvas.clientWidth)), 2);
    canvas.title = `row ${byte(event.offsetY)}, column ${byte(event.offsetX)}`;
  };
  const axes = result.witnesses[0]?.inputs.length > 1 ? "Rows are the top byte of a, and columns that of b"
    : "Rows are the top byte of the input's bits, and columns the next byte";
  return make("div", [make("h3", "Where it fails"), canvas,
    make("p", `${grouped(marked)} of 65,536 cells hold a mismatch. ${axes}; 0x00 is at the top left.`, { className: "quiet" })]);
}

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
        y: { ...axis("ULP"), beginAtZero: true, type: Math.max(...errors) > 100 ? "logarithmic" : "linear" },
      },
    },
  });
}

function showDetail(result) {
  const both = (bits, value) => `${value} (${bits})`;
  const section = (title, content) => [make("h3", title), make("div", content, { className: "scrolls" })];
  const plot = result.error_by_input && typeof Chart !== "undefined" ? make("canvas") : null;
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
    ...(result.replay ? section("Replay", make("pre", result.replay)) : []),
    ...(witnesses.length ? section(result.witnesses.length ? "Witnesses" : "Worst case", fill(make("table"), ["Inputs", "Got", "Want", ""],
      witnesses.map(({ inputs, got, want, values, place }) => [
        inputs.map((bits, i) => both(bits, values.inputs[i])).join(", "), both(got, values.got), both(want, values.want), place ?? ""]))) : []),
    ...(result.envelope ? section("Safe envelope", fill(make("table"), ["Ladder", "Safe to", "Limit"],
      result.envelope.map(({ ladder, safe_to, limit, fails }) => [
        ladder, safe_to ?? "nothing", make("span", limit ?? "none found", { className: fails ? "fail" : "" })]))) : []),
    ...(result.shapes?.judged ? section("Shapes", make("ul", [
      `${grouped(result.shapes.judged)} judged, with ${result.shapes.ranges}`, `Arguments also ${result.shapes.forms || "in no other form"}`,
      ...(result.shapes.not_tried ? [`Not tried: ${result.shapes.not_tried}`] : []),
      ...result.shapes.refused.map((refusal) => `Refused ${refusal}`)].map((fact) => make("li", fact)))) : []),
    make("div", [
      result.failure_map ? mapOf(result) : null,
      result.error_by_input ? make("div", [make("h3", "Error against input, where it is not correctly rounded"),
        plot ? make("div", plot, { className: "plot" }) : make("p", "This halfcheck was built without Chart.js.")]) : null,
    ], { className: "columns" }));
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
    location.hash = result.id;
    byId("detail").focus();
  };
  fill(byId("checks"), ["Check", "Status", "Coverage", "#Cases", "#Wrong", "#Largest ULP", "Cause"], found.map((result) => [
    make("button", result.id, { onclick: open(result) }), make("span", result.status, { className: result.status }), result.coverage,
    grouped(result.cases), grouped(result.mismatches), result.max_ulp?.toPrecision(4) ?? "", result.diagnosis ?? result.reason ?? ""]));
}

const showChosen = () => showDetail(results.find((result) => "#" + result.id === location.hash) ?? ordered[0]);

byId("search").value = new URLSearchParams(location.search).get("search") ?? "";
byId("search").oninput = showChecks;
window.onhashchange = showChosen;
matchMedia("(prefers-color-scheme: dark)").onchange = showChosen;
showOverview();
showChecks();
showChosen();
