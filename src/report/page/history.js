// A stream over time: its score, its alarms and one channel's estimated fault, on one axis.

/** Beyond these multiples of the limit, a score is drawn at the chart's edge. */
const LEVELS_IN_VIEW = [1e-3, 1e12];

function nearest(items, at) {
  return items.reduce((a, b) => (Math.abs(b.at - at) < Math.abs(a.at - at) ? b : a), items[0]);
}

class StreamHistory {
  constructor(stream) {
    this.stream = stream;
    this.view = new View(stream);
    this.event = null;
    this.followed = stream.sizes.channels[0];

    this.reset = html(
      "button",
      { hidden: "", onclick: () => this.zoom(0, stream.rows) },
      "Show all",
    );
    this.scoreSlot = chartSlot((width) => [this.scoreChart(width), this.alarmChart(width)]);
    this.sizeSlot = this.followed && chartSlot((width) => this.sizeChart(width));
    this.choices = stream.sizes.channels.map((channel) =>
      html("button", { onclick: () => this.follow(channel) }, channel.name),
    );
    this.node = html(
      "section",
      { class: "card", id: "history" },
      this.scorePart(),
      this.sizePart(),
    );
  }

  scorePart() {
    const { sustained, unscored, rows, limit, origin, unit, model } = this.stream;
    const from = origin ? `, counted from the score of a perfect fit, ${rounded(origin, 4)}` : "";
    const sentences = [
      `In multiples of the limit, ${rounded(limit, 4)}${from}.`,
      rows > 500 &&
        `Where ${unit}s share a point, the line is their mean and the band their range.`,
      model.smooth > 1 && "Smoothing caps it.",
      "Drag to zoom.",
    ];
    return [
      heading(
        "Score against its limit",
        this.reset,
        key("alarm", "Alarm"),
        sustained && key("wash", "Sustained alarms"),
        this.view.stretches.some((stretch) => stretch.outOfRange > 0) &&
          key("caution", "Outside the trained conditions"),
        unscored > 0 && key("absent", "No score"),
      ),
      caption(sentences.filter(Boolean).join(" ")),
      this.scoreSlot,
    ];
  }

  sizePart() {
    if (!this.followed) return [];
    const { sizes, rows, unit } = this.stream;
    const sample = sizes.at.length < rows ? `, for a sample of the ${unit}s` : "";
    return [
      heading("Estimated fault size", ...this.choices),
      caption(
        `How much higher the channel reads than the others imply, in its own units${sample}. ` +
          "Red dots are events that name it first.",
      ),
      this.sizeSlot,
    ];
  }

  frame(options) {
    const frame = new Frame({ across: this.view.range, ...options });
    const { sustained, stretches } = this.stream;
    const strongest = sustained ? [[sustained[0].at, sustained[1].at + 1]] : [];
    for (const [from, to] of [...stretches, ...strongest]) frame.stripe(from, to, "wash");
    this.makeZoomable(frame);
    return frame;
  }

  scoreChart(width) {
    const points = this.view.joined(width - 60);
    const levels = extent(
      points.flatMap((p) => [p.low, p.high]),
      0.98,
      1.02,
    );
    const [low, high] = levels.map((level) => clamp(level, ...LEVELS_IN_VIEW));
    const scale = high < 4 * low ? linearScale([low, high]) : logScale([low, high]);
    const frame = this.frame({ width, height: 210, below: 4, scale, label: "Score over time" });
    frame.yAxis((level) => `${rounded(level)}\u00d7`);

    const middle = (p) => (p.from + p.to) / 2;
    const band = this.band(frame, points, middle);
    const line = frame.line(points.map((p) => [middle(p), p.mean]));
    const above = svg("rect", { width, height: frame.y(1) });
    const below = svg("rect", { width, y: frame.y(1), height: frame.bottom });
    for (const [kind, region] of [
      ["quiet", below],
      ["alarm", above],
    ]) {
      frame.add("clipPath", { id: `${kind}-side` }, region);
      const paths = [
        svg("path", { d: band, class: "band" }),
        svg("path", { d: line, class: "line" }),
      ];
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
    for (const point of points) {
      if (point.scored) runs.at(-1).push(point);
      else runs.push([]);
    }
    const outline = (run) => [
      ...run.map((p) => [middle(p), p.high]),
      ...run.map((p) => [middle(p), p.low]).reverse(),
    ];
    return runs.map((run) => frame.line(outline(run))).join("");
  }

  /** A dot on the highest alarm, which may be one row wide, and a ring on the chosen event. */
  markPeaks(frame) {
    const [highest] = this.view.joined(1);
    if (highest.high > 1) {
      frame.add("path", { d: frame.dots([[highest.at, highest.high]]), class: "alarm dots large" });
    }
    if (this.event && this.view.holds(this.event.peakAt.at)) {
      const at = this.event.peakAt.at + 0.5;
      frame.add("circle", { cx: frame.x(at), cy: frame.y(this.event.peak), r: 6, class: "ring" });
    }
  }

  describe(point) {
    const { origin, limit, unit } = this.stream;
    const count = point.to - point.from;
    const value = rounded(origin + point.high * (limit - origin), 4);
    const score = `${value}, ${timesLimit(point.high)} the limit`;
    const lines = [
      [point.time, `row ${whole(this.view.rowNumber(point.at))}`].filter(Boolean).join(", "),
      point.scored ? `${count > 1 ? "Highest score" : "Score"} ${score}` : "No score",
      count > 1 && `${whole(point.alarms)} of ${counted(count, unit)} in alarm`,
      point.outOfRange > 0 && "Outside the trained conditions",
    ];
    return { at: (point.from + point.to) / 2, lines };
  }

  alarmChart(width) {
    const points = this.view.joined(this.view.inView().length < width / 2 ? width : width / 5);
    const scale = { share: (share) => share };
    const frame = this.frame({
      width,
      height: 54,
      top: 2,
      scale,
      label: "Share in alarm over time",
    });
    const bars = (count, base = 0) =>
      frame.bars(
        points.map((p) => [p.from, p.to, count(p) / (p.to - p.from) || null]),
        base,
      );
    frame.add("path", { d: bars((p) => p.to - p.from - p.scored), class: "absent solid" });
    frame.add("path", { d: bars((p) => p.alarms), class: "alarm solid" });
    for (const p of points.filter((point) => point.outOfRange > 0)) {
      const [x, end] = [frame.x(p.from), frame.x(p.to)];
      frame.add("rect", {
        x,
        y: frame.bottom + 1,
        width: end - x,
        height: 3,
        class: "caution solid",
      });
    }
    frame.text(frame.left - 6, frame.bottom - 17, "end", "share in");
    frame.text(frame.left - 6, frame.bottom - 5, "end", "alarm");
    frame.xAxis(this.view.ticks(width));
    frame.onHover((at) => this.describe(points.find((p) => at <= p.to) ?? points.at(-1)));
    return frame.node;
  }

  sizeChart(width) {
    const { name, values } = this.followed;
    this.stream.sizes.channels.forEach((channel, i) =>
      this.choices[i].setAttribute("aria-pressed", channel === this.followed),
    );
    const visible = ({ at, size }) => size !== null && this.view.holds(at);
    const samples = this.stream.sizes.at
      .map((at, i) => ({ at: at + 0.5, size: values[i] }))
      .filter(visible);
    const events = this.stream.events
      .filter(({ causes }) => causes[0]?.[0] === name)
      .map((event) => ({
        at: (event.start.at + event.end.at + 1) / 2,
        size: event.causes[0][2],
        event,
      }))
      .filter(visible);

    const scale = linearScale(
      extent(
        [...samples, ...events].map((p) => p.size),
        0,
      ),
    );
    const frame = this.frame({
      width,
      height: 140,
      scale,
      label: "Estimated fault size over time",
    });
    frame.yAxis(signed);
    frame.level(0, "zero");
    const dots = (points) => frame.dots(points.map((p) => [p.at, p.size]));
    frame.add("path", {
      d: dots(samples),
      class: `quiet dots ${samples.length < 150 ? "large" : ""}`,
    });
    frame.add("path", { d: dots(events), class: "alarm dots large" });
    frame.xAxis(this.view.ticks(width));
    frame.onHover((at) => {
      const point = nearest([...events, ...samples], at);
      if (!point) return null;
      const place = point.event
        ? `Event from ${when(point.event.start)}`
        : `Row ${whole(this.view.rowNumber(point.at))}`;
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
    fill(
      frame.node,
      { class: "zoomable", onpointerdown, onpointermove, onpointerup, onpointercancel },
      [],
    );
  }

  zoom(from, to) {
    this.view.zoom(from, to);
    this.reset.hidden = this.view.isWhole();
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
    const outside = event && !this.view.holds(event.peakAt.at);
    this.zoom(...(outside ? [0, this.stream.rows] : this.view.range));
  }
}
