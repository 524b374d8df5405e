// A stream over time: its score, its alarms and one channel's estimated fault, on one axis.

const ISO_DATE = /^\d{4}-\d\d-\d\d/;
/** From coarse to fine: how much of an ISO time a tick shows, and which of those get one. */
const CALENDAR_STEPS = [
  [4, /[05]$/], [4, /./],
  [7, /(01|07)$/], [7, /(01|04|07|10)$/], [7, /./],
  [10, /(01|15)$/], [10, /(01|08|15|22)$/], [10, /[13579]$/], [10, /./],
  [13, /(00|12)$/], [13, /(00|06|12|18)$/], [13, /[02468]$/], [13, /./],
  [16, /[03]0$/], [16, /0$/], [16, /[05]$/], [16, /./],
  [19, /[03]0$/], [19, /0$/], [19, /[05]$/], [19, /./],
];
const LEAST_STRETCHES_IN_VIEW = 12;
/** Beyond these multiples of the limit, a score is drawn at the chart's edge. */
const LEVELS_IN_VIEW = [1e-3, 1e12];

function nearest(items, at) {
  return items.reduce((a, b) => (Math.abs(b.at - at) < Math.abs(a.at - at) ? b : a), items[0]);
}

/** Ticks at round dates, in the coarsest steps that give enough of them. */
function calendarTicks(stretches, wanted) {
  for (const [length, round] of CALENDAR_STEPS) {
    const parts = stretches.map((stretch) => stretch.time.slice(0, length));
    const starts = [...parts.keys()].filter((i) => i > 0 && parts[i] !== parts[i - 1] && round.test(parts[i]));
    if (starts.length < wanted / 2) continue;
    const label = (i) => parts[i].replace("T", " ") + (length === 13 ? ":00" : "");
    return starts.map((i) => ({ at: stretches[i].from, label: label(i) }));
  }
  return null;
}

class StreamHistory {
  constructor(stream) {
    this.stream = stream;
    this.view = [0, stream.rows];
    this.event = null;
    this.followed = stream.sizes.channels[0];
    this.stretches = stream.trace.high.map((_, i) => this.stretch(i));

    this.reset = html("button", { hidden: "", onclick: () => this.zoom(0, stream.rows) }, "Show all");
    this.scoreSlot = chartSlot((width) => [this.scoreChart(width), this.alarmChart(width)]);
    this.sizeSlot = this.followed && chartSlot((width) => this.sizeChart(width));
    this.choices = stream.sizes.channels.map((channel) =>
      html("button", { onclick: () => this.follow(channel) }, channel.name),
    );
    this.node = html("section", { class: "card", id: "history" }, this.scorePart(), this.sizePart());
  }

  scorePart() {
    const { sustained, unscored, rows, limit, origin, unit } = this.stream;
    const from = origin ? `, counted from the score of a perfect fit, ${rounded(origin, 4)}` : "";
    const capped = this.stream.model.smooth > 1 ? "Smoothing caps it. " : "";
    const thinned = `Where ${unit}s share a point, the line is their mean and the band reaches their extremes. `;
    return [
      heading(
        "Score against its limit",
        this.reset,
        key("alarm", "Alarm"),
        sustained && key("wash", "Sustained alarms"),
        this.stretches.some((stretch) => stretch.outOfRange > 0) && key("caution", "Outside the trained conditions"),
        unscored > 0 && key("absent", "No score"),
      ),
      caption(
        `In multiples of the limit, ${rounded(limit, 4)}${from}. ${rows > 500 ? thinned : ""}${capped}Drag to zoom.`,
      ),
      this.scoreSlot,
    ];
  }

  sizePart() {
    if (!this.followed) return [];
    const sampled = this.stream.sizes.at.length < this.stream.rows;
    return [
      heading("Estimated fault size", ...this.choices),
      caption(
        "How much higher the channel reads than the others imply, in its own units" +
          `${sampled ? `, for a sample of the ${this.stream.unit}s` : ""}. Red dots are events that name it first.`,
      ),
      this.sizeSlot,
    ];
  }

  stretch(i) {
    const { trace, rows } = this.stream;
    const from = i * trace.stride;
    return {
      from,
      to: Math.min(from + trace.stride, rows),
      at: from + (trace.peakOffset?.[i] ?? 0) + 0.5,
      time: trace.times?.[i] ?? "",
      high: trace.high[i],
      low: (trace.low ?? trace.high)[i],
      mean: (trace.mean ?? trace.high)[i],
      scored: trace.scored[i],
      alarms: trace.alarms[i],
      outOfRange: trace.outOfRange?.[i] ?? 0,
    };
  }

  inView() {
    return this.stretches.filter(({ from, to }) => from >= this.view[0] && to <= this.view[1]);
  }

  /** The stretches in view, joined until there are at most `count`. Each keeps its peak. */
  joined(count) {
    const stretches = this.inView();
    const size = Math.ceil(stretches.length / Math.max(count, 1));
    return Array.from({ length: Math.ceil(stretches.length / size) }, (_, i) => {
      const run = stretches.slice(i * size, (i + 1) * size);
      const sum = (part) => run.reduce((total, stretch) => total + part(stretch), 0);
      const scored = sum((s) => s.scored);
      const peak = run.reduce((a, b) => (a.high === null || (b.high ?? a.high) > a.high ? b : a));
      return {
        ...peak,
        from: run[0].from,
        to: run.at(-1).to,
        low: scored ? extent(run.map((s) => s.low))[0] : null,
        mean: scored ? sum((s) => s.mean * s.scored) / scored : null,
        scored,
        alarms: sum((s) => s.alarms),
        outOfRange: sum((s) => s.outOfRange),
      };
    });
  }

  rowNumber(at) {
    return this.stream.firstRow + Math.floor(at) * this.stream.step;
  }

  ticks(width) {
    const wanted = Math.max(Math.floor(width / 150), 2);
    const timed = this.inView().filter((stretch) => stretch.time);
    if (timed.length === 0) {
      const { firstRow, step } = this.stream;
      const rows = roundNumbers(...this.view.map((at) => this.rowNumber(at)), wanted, 1);
      return rows.map((row) => ({ at: (row - firstRow) / step + 0.5, label: `row ${whole(row)}` }));
    }
    const step = Math.ceil(timed.length / wanted);
    const even = timed.filter((_, i) => i % step === Math.floor(step / 2));
    const dated = timed.every((stretch) => ISO_DATE.test(stretch.time));
    return (dated && calendarTicks(timed, wanted)) || even.map((s) => ({ at: s.at, label: s.time }));
  }

  frame(options) {
    const frame = new Frame({ across: this.view, ...options });
    const { sustained, stretches } = this.stream;
    for (const [from, to] of stretches) frame.stripe(from, to, "wash");
    if (sustained) frame.stripe(sustained[0].at, sustained[1].at + 1, "wash");
    this.makeZoomable(frame);
    return frame;
  }

  scoreChart(width) {
    const points = this.joined(width - 60);
    const levels = extent(points.flatMap((p) => [p.low, p.high]), 0.98, 1.02);
    const [low, high] = levels.map((level) => clamp(level, ...LEVELS_IN_VIEW));
    const scale = high < 4 * low ? linearScale([low, high]) : logScale([low, high]);
    const frame = this.frame({ width, height: 210, below: 4, scale, label: "Score over time" });
    frame.yAxis((level) => `${rounded(level)}\u00d7`);

    const middle = (p) => (p.from + p.to) / 2;
    const band = this.band(frame, points, middle);
    const line = frame.line(points.map((p) => [middle(p), p.mean]));
    const above = svg("rect", { width, height: frame.y(1) });
    const below = svg("rect", { width, y: frame.y(1), height: frame.bottom });
    for (const [kind, region] of [["quiet", below], ["alarm", above]]) {
      frame.add("clipPath", { id: `${kind}-side` }, region);
      const paths = [svg("path", { d: band, class: "band" }), svg("path", { d: line, class: "line" })];
      frame.add("g", { class: kind, "clip-path": `url(#${kind}-side)` }, paths);
    }
    frame.level(1, "limit");
    frame.text(frame.left + 4, frame.y(1) - 5, "start", "limit", "strong halo");
    this.markPeaks(frame);
    frame.onHover((at) => this.describe(points.find((p) => at <= p.to) ?? points.at(-1)));
    return frame.node;
  }

  /** One closed shape for each run of points that have scores. */
  band(frame, points, middle) {
    const runs = [[]];
    for (const point of points) point.scored ? runs.at(-1).push(point) : runs.push([]);
    const outline = (run) => [
      ...run.map((p) => [middle(p), p.high]),
      ...run.map((p) => [middle(p), p.low]).reverse(),
    ];
    return runs.map((run) => frame.line(outline(run))).join("");
  }

  /** A dot on the highest alarm, which may be one row wide, and a ring on the chosen event. */
  markPeaks(frame) {
    const [highest] = this.joined(1);
    if (highest.high > 1) {
      frame.add("path", { d: frame.dots([[highest.at, highest.high]]), class: "alarm dots large" });
    }
    const at = this.event?.peakAt.at + 0.5;
    if (at > this.view[0] && at < this.view[1]) {
      frame.add("circle", { cx: frame.x(at), cy: frame.y(this.event.peak), r: 6, class: "ring" });
    }
  }

  describe(point) {
    const { origin, limit, unit } = this.stream;
    const count = point.to - point.from;
    const score = `${rounded(origin + point.high * (limit - origin), 4)}, ${timesLimit(point.high)} the limit`;
    const lines = [
      [point.time, `row ${whole(this.rowNumber(point.at))}`].filter(Boolean).join(", "),
      point.scored ? `${count > 1 ? "Highest score" : "Score"} ${score}` : "No score",
      count > 1 && `${whole(point.alarms)} of ${counted(count, unit)} in alarm`,
      point.outOfRange > 0 && "Outside the trained conditions",
    ];
    return { at: (point.from + point.to) / 2, lines };
  }

  alarmChart(width) {
    const points = this.joined(this.inView().length < width / 2 ? width : width / 5);
    const scale = { share: (share) => share };
    const frame = this.frame({ width, height: 54, top: 2, scale, label: "Share in alarm over time" });
    const bars = (count, base = 0) =>
      frame.bars(points.map((p) => [p.from, p.to, count(p) / (p.to - p.from) || null]), base);
    frame.add("path", { d: bars((p) => p.to - p.from - p.scored), class: "absent solid" });
    frame.add("path", { d: bars((p) => p.alarms), class: "alarm solid" });
    for (const p of points.filter((point) => point.outOfRange > 0)) {
      const [x, end] = [frame.x(p.from), frame.x(p.to)];
      frame.add("rect", { x, y: frame.bottom + 1, width: end - x, height: 3, class: "caution solid" });
    }
    frame.text(frame.left - 6, frame.bottom - 17, "end", "share in");
    frame.text(frame.left - 6, frame.bottom - 5, "end", "alarm");
    frame.xAxis(this.ticks(width));
    frame.onHover((at) => this.describe(points.find((p) => at <= p.to) ?? points.at(-1)));
    return frame.node;
  }

  sizeChart(width) {
    const { name, values } = this.followed;
    this.stream.sizes.channels.forEach((channel, i) =>
      this.choices[i].setAttribute("aria-pressed", channel === this.followed),
    );
    const visible = ({ at, size }) => size !== null && at > this.view[0] && at < this.view[1];
    const samples = this.stream.sizes.at.map((at, i) => ({ at: at + 0.5, size: values[i] })).filter(visible);
    const events = this.stream.events
      .filter(({ causes }) => causes[0]?.[0] === name)
      .map((event) => ({ at: (event.start.at + event.end.at + 1) / 2, size: event.causes[0][2], event }))
      .filter(visible);

    const scale = linearScale(extent([...samples, ...events].map((p) => p.size), 0));
    const frame = this.frame({ width, height: 140, scale, label: "Estimated fault size over time" });
    frame.yAxis(signed);
    frame.level(0, "zero");
    const dots = (points) => frame.dots(points.map((p) => [p.at, p.size]));
    frame.add("path", { d: dots(samples), class: `quiet dots ${samples.length < 150 ? "large" : ""}` });
    frame.add("path", { d: dots(events), class: "alarm dots large" });
    frame.xAxis(this.ticks(width));
    frame.onHover((at) => {
      const point = nearest([...events, ...samples], at);
      if (!point) return null;
      const place = point.event ? `Event from ${when(point.event.start)}` : `Row ${whole(this.rowNumber(point.at))}`;
      return { at: point.at, lines: [place, `${name}: ${signed(point.size)}`] };
    });
    return frame.node;
  }

  makeZoomable(frame) {
    let start = null;
    let brush;
    const range = (event) => [start, frame.pointed(event)].sort((a, b) => a - b);
    const onpointercancel = () => {
      brush?.remove();
      start = null;
    };
    const onpointerdown = (event) => {
      if (event.button !== 0) return;
      start = frame.pointed(event);
      frame.node.setPointerCapture(event.pointerId);
    };
    const onpointermove = (event) => {
      brush?.remove();
      if (start !== null) brush = frame.stripe(...range(event), "brush");
    };
    const onpointerup = (event) => {
      if (start === null) return;
      const [from, to] = range(event);
      onpointercancel();
      if (frame.x(to) - frame.x(from) > 5) this.zoom(from, to);
    };
    fill(frame.node, { class: "zoomable", onpointerdown, onpointermove, onpointerup, onpointercancel }, []);
  }

  /** The view always holds whole stretches. */
  zoom(from, to) {
    const { rows, trace } = this.stream;
    const lacking = Math.max(LEAST_STRETCHES_IN_VIEW - (to - from) / trace.stride, 0) / 2;
    this.view = [
      Math.max(Math.floor(from / trace.stride - lacking) * trace.stride, 0),
      Math.min(Math.ceil(to / trace.stride + lacking) * trace.stride, rows),
    ];
    this.reset.hidden = this.view[0] === 0 && this.view[1] === rows;
    redrawCharts();
  }

  follow(channel) {
    this.followed = channel;
    this.sizeSlot.redraw();
  }

  showEvent(event) {
    this.event = event;
    const blamed = this.stream.sizes.channels.find(({ name }) => name === event?.causes[0]?.[0]);
    this.followed = blamed ?? this.followed;
    const outside = event && (event.peakAt.at < this.view[0] || event.peakAt.at >= this.view[1]);
    this.zoom(...(outside ? [0, this.stream.rows] : this.view));
  }
}

