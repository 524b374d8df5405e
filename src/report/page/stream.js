// One stream in full.

/** Scattered alarms are frequent from so many times the expected count, plus a few for chance. */
const FREQUENT = { factor: 3, extra: 3 };
/** A spike reaches so many times the limit. */
const SPIKE = 10;

/** The most urgent first. */
const STATUS_WORDS = {
  sustained: "Sustained alarms",
  frequent: "Frequent alarms",
  spike: "Spike",
  unscored: "No scores",
  few: "Few alarms",
  none: "No alarms",
};

function statusOf({ sustained, expected, alarms, rows, unscored, peak }) {
  if (sustained) return "sustained";
  if (alarms >= FREQUENT.factor * expected * (rows - unscored) + FREQUENT.extra) return "frequent";
  if (peak >= SPIKE) return "spike";
  if (unscored === rows) return "unscored";
  return alarms > 0 ? "few" : "none";
}

function badge(stream) {
  const status = statusOf(stream);
  return html("span", { class: `badge ${status}` }, STATUS_WORDS[status]);
}

function finding(stream) {
  const { sustained, top, rows, unit } = stream;
  const status = statusOf(stream);
  if (status === "unscored") return [`No ${unit} could be scored.`];
  if (status === "none") return ["The score stays under its limit."];
  if (status === "few") return ["Alarms are neither sustained nor frequent."];
  if (status === "spike") {
    const { peak, peakAt, causes } = stream.events.reduce((a, b) => (b.peak > a.peak ? b : a));
    const place = [
      html("b", {}, when(peakAt)),
      ...(causes[0] ? [", on channel ", html("b", {}, causes[0][0])] : []),
    ];
    return [
      `Alarms are few, but the score reaches ${timesLimit(peak)} the limit at `,
      ...place,
      ".",
    ];
  }

  // A faint fault may leave the last few rows quiet.
  const lasts = () =>
    rows - 1 - sustained[1].at <= Math.min((sustained[1].at - sustained[0].at) / 50, 10);
  const end = () => (lasts() ? "the end of the record" : when(sustained[1]));
  const name = stream.topHasMajority ? "mostly name" : "name several channels, most often";
  const several =
    stream.stretchCount > 1 ? ` ${whole(stream.stretchCount)} times, most strongly` : "";
  const opening = sustained
    ? [`Alarms are sustained${several} from `, html("b", {}, when(sustained[0])), ` to ${end()}.`]
    : [
        `Alarms are scattered, but ${rounded(
          stream.share / stream.expected,
          2,
        )} times as frequent as expected.`,
      ];
  if (!top) return opening;
  const noun = /^\d/.test(top[0]) ? "channel " : "";
  return [...opening, ` They ${name} ${noun}`, html("b", {}, top[0]), ...reading(top), "."];
}

function reading(cause) {
  if (!magnitude(cause)) return [];
  const size = rounded(magnitude(cause), 2);
  const [verb, amount] = swings(cause)
    ? ["swings by", `\u00b1${size}`]
    : ["reads", `${size} too ${cause[2] > 0 ? "high" : "low"}`];
  return [`, which ${verb} about `, html("b", {}, amount), " in its own units"];
}

function caveat({ outOfRangeAlarms, alarms }) {
  if (outOfRangeAlarms === 0) return null;
  const text =
    `${whole(outOfRangeAlarms)} of the ${whole(alarms)} alarms came in conditions ` +
    "that the model was not trained on, and may be false.";
  return html("p", { class: "finding caveat" }, text);
}

function facts({ rows, unscored, alarms, share, expected, span, model, unit }) {
  const learnt = `${counted(model.rows, unit)} of ${counted(model.channels, "channel")}`;
  const parts = [
    span?.[0].time && `${when(span[0])} to ${when(span[1])}`,
    `${whole(alarms)} of ${counted(rows - unscored, unit)} in alarm (${percent(share)}; ${rounded(
      100 * expected,
    )}% if healthy)`,
    `${model.method} model \u201c${model.name}\u201d, from ${learnt}`,
    model.lags > 0 && counted(model.lags, "lag"),
    model.smooth > 1 && `smoothed over ${counted(model.smooth, unit)}`,
    model.covariates.length > 0 && `corrected for ${model.covariates.join(", ")}`,
  ];
  return parts.filter(Boolean).join(" \u00b7 ");
}

function notesCard(notes) {
  if (notes.length === 0) return null;
  const items = notes.map((note) => html("li", {}, note));
  return html(
    "section",
    { class: "card", id: "notes" },
    heading("Notes on the input"),
    html("ul", { class: "muted" }, items),
  );
}

function showStream(overview) {
  const stream = { ...overview, ...JSON.parse(overview.element.nextElementSibling.textContent) };
  const history = stream.rows > 0 ? new StreamHistory(stream) : null;
  const parts = [
    html(
      "div",
      {},
      html("h2", {}, html("span", {}, stream.name), badge(stream)),
      html("p", { class: "finding" }, finding(stream)),
      caveat(stream),
      html("p", { class: "muted" }, facts(stream)),
    ),
    history?.node,
    ...eventCards(stream, (event) => history.showEvent(event)),
    residualCard(stream),
    spectrumCard(stream.model),
    signatureCard(stream.model),
    notesCard(stream.notes),
  ];
  document.getElementById("stream").replaceChildren(...parts.filter(Boolean));
  redrawCharts();
}
