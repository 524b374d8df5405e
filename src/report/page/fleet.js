// The fleet's table, and the start of the page. A stream's details are parsed only when it is
// shown.

function outlineChart(stream) {
  const { outline, sustained, rows } = stream;
  const [width, height] = [135, 16];
  const step = width / outline.length;
  const bar = (share, i) =>
    `M${(i * step).toFixed(1)},${height}v${-Math.max(share * height, 1).toFixed(
      1,
    )}h${step.toFixed(1)}V${height}z`;
  const bars = (pick) =>
    outline.map((share, i) => (pick(share) ? bar(share ?? 1, i) : "")).join("");
  return svg(
    "svg",
    { width, height, "aria-hidden": true },
    svg("path", { d: `M0,${height - 0.5}H${width}`, class: "axis" }),
    svg("path", { d: bars((share) => share === null), class: "absent solid" }),
    svg("path", {
      d: bars((share) => share > 0),
      class: ifAlarming(stream, "alarm solid") ?? "quiet solid",
    }),
    // In a long record, sustained alarms may be too few to raise a bar.
    sustained &&
      svg("path", { d: `M${(sustained[0].at / rows) * width},0V${height}`, class: "alarm line" }),
  );
}

/** The channel of a few scattered alarms would only point at chance. */
function ifAlarming(stream, value) {
  return ["sustained", "frequent"].includes(statusOf(stream)) ? value : null;
}

/** Only ISO dates sort as text. */
function sortable({ time, row }) {
  return ISO_DATE.test(time) ? time : `row ${row}`;
}

function urgency(stream) {
  return stream.share - 2 * Object.keys(STATUS_WORDS).indexOf(statusOf(stream));
}

function countColumn(title, hint, field) {
  return { title, hint, number: true, value: (s) => s[field], cell: (s) => whole(s[field]) };
}

const FLEET_COLUMNS = [
  {
    title: "Stream",
    rising: true,
    value: (s) => s.name,
    cell: (s) => html("span", { title: s.name }, s.name),
  },
  { title: "Status", value: urgency, cell: badge },
  { title: "Alarms over time", cell: outlineChart },
  {
    title: "In alarm",
    number: true,
    value: (s) => s.share,
    cell: (s) => html("span", { class: ifAlarming(s, "bad") ?? "" }, percent(s.share)),
  },
  {
    title: "Sustained from",
    rising: true,
    hint: "Where there are several stretches of sustained alarms, the start of the strongest",
    value: (s) => s.sustained && sortable(s.sustained[0]),
    cell: (s) => (s.sustained ? when(s.sustained[0]) : NOTHING),
  },
  {
    title: "Channel",
    hint: "The channel that most alarms name",
    rising: true,
    value: (s) => ifAlarming(s, s.top?.[0]),
    cell: (s) => ifAlarming(s, s.top?.[0]) ?? NOTHING,
  },
  {
    title: "Fault size",
    hint: "In that channel's own units",
    number: true,
    value: (s) => ifAlarming(s, magnitude(s.top)),
    cell: (s) => faultSize(ifAlarming(s, s.top)),
  },
  {
    title: "Peak",
    hint: "In multiples of the limit",
    number: true,
    value: (s) => s.peak,
    cell: (s) => timesLimit(s.peak),
  },
  countColumn("Events", "Runs of consecutive alarms", "eventCount"),
  countColumn("Longest", "The rows in the longest event", "longest"),
  countColumn("Rows", undefined, "rows"),
];

function showTotals(streams, failures) {
  const having = (status) => streams.filter((stream) => statusOf(stream) === status).length;
  const sum = (field) => streams.reduce((total, stream) => total + stream[field], 0);
  document.getElementById("headline").textContent = [
    `Sustained alarms in ${whole(having("sustained"))} of ${counted(streams.length, "stream")}`,
    having("frequent") > 0 && `frequent alarms in ${whole(having("frequent"))}`,
    having("spike") > 0 && `a spike in ${whole(having("spike"))}`,
    having("unscored") + failures.length > 0 &&
      `${whole(having("unscored") + failures.length)} not scored`,
  ]
    .filter(Boolean)
    .join("; ");
  document.getElementById("totals").textContent =
    `${counted(sum("rows"), "row")}, ${counted(sum("alarms"), "alarm")}, ${counted(
      sum("eventCount"),
      "event",
    )}. ` + "A healthy stream alarms now and then; damage shows as alarms that persist.";

  const box = document.getElementById("failures");
  box.hidden = failures.length === 0;
  box.append(
    heading("Missing from this report"),
    html(
      "ul",
      {},
      failures.map((text) => html("li", {}, text)),
    ),
  );
}

function start() {
  const streams = [...document.querySelectorAll("script.overview")].map((element) => ({
    ...JSON.parse(element.textContent),
    element,
  }));
  showTotals(streams, JSON.parse(document.querySelector("script.failures").textContent));

  // The address names the stream, so that a link or a reload leads back to it.
  const addressOf = (stream) => `#stream=${encodeURIComponent(stream.name)}`;
  const onChoose = (stream) => location.replace(addressOf(stream));
  const table = new SortableTable(FLEET_COLUMNS, streams, { sortedBy: 1, onChoose });
  const [worst] = table.sorted;
  const showAddressed = () => {
    const stream = streams.find((candidate) => addressOf(candidate) === location.hash) ?? worst;
    table.mark(stream);
    if (stream) showStream(stream);
  };
  document.getElementById("fleet").append(table.node);
  showAddressed();
  addEventListener("hashchange", showAddressed);

  const filter = document.getElementById("filter");
  filter.hidden = streams.length < 2;
  filter.addEventListener("input", () => {
    const matches = (name) => name?.toLowerCase().includes(filter.value.toLowerCase());
    table.show(
      streams.filter(
        (stream) => matches(stream.name) || matches(ifAlarming(stream, stream.top?.[0])),
      ),
    );
  });
  addEventListener("resize", redrawCharts);
}

start();
