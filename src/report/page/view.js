// The part of a stream that its charts show. A place `at` counts rows from the stream's first.

const ISO_DATE = /^\d{4}-\d\d-\d\d/;
/** From coarse to fine: how much of an ISO time a tick shows, and which of those get one. */
const CALENDAR_STEPS = [
  [4, /[05]$/],
  [4, /./],
  [7, /(01|07)$/],
  [7, /(01|04|07|10)$/],
  [7, /./],
  [10, /(01|15)$/],
  [10, /(01|08|15|22)$/],
  [10, /[13579]$/],
  [10, /./],
  [13, /(00|12)$/],
  [13, /(00|06|12|18)$/],
  [13, /[02468]$/],
  [13, /./],
  [16, /[03]0$/],
  [16, /0$/],
  [16, /[05]$/],
  [16, /./],
  [19, /[03]0$/],
  [19, /0$/],
  [19, /[05]$/],
  [19, /./],
];
const LEAST_STRETCHES_IN_VIEW = 12;

/** Ticks at round dates, in the coarsest steps that give enough of them. */
function calendarTicks(stretches, wanted) {
  for (const [length, round] of CALENDAR_STEPS) {
    const parts = stretches.map((stretch) => stretch.time.slice(0, length));
    const starts = [...parts.keys()].filter(
      (i) => i > 0 && parts[i] !== parts[i - 1] && round.test(parts[i]),
    );
    if (starts.length < wanted / 2) continue;
    const label = (i) => parts[i].replace("T", " ") + (length === 13 ? ":00" : "");
    return starts.map((i) => ({ at: stretches[i].from, label: label(i) }));
  }
  return null;
}

class View {
  constructor(stream) {
    this.stream = stream;
    this.range = [0, stream.rows];
    this.stretches = stream.trace.high.map((_, i) => this.stretch(i));
  }

  holds(at) {
    return at >= this.range[0] && at < this.range[1];
  }

  isWhole() {
    return this.range[0] === 0 && this.range[1] === this.stream.rows;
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
    return this.stretches.filter(({ from, to }) => from >= this.range[0] && to <= this.range[1]);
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
      const rows = roundNumbers(...this.range.map((at) => this.rowNumber(at)), wanted, 1);
      return rows.map((row) => ({ at: (row - firstRow) / step + 0.5, label: `row ${whole(row)}` }));
    }
    const step = Math.ceil(timed.length / wanted);
    const even = timed.filter((_, i) => i % step === Math.floor(step / 2));
    const dated = timed.every((stretch) => ISO_DATE.test(stretch.time));
    return (
      (dated && calendarTicks(timed, wanted)) || even.map((s) => ({ at: s.at, label: s.time }))
    );
  }

  /** The view always holds whole stretches. */
  zoom(from, to) {
    const { rows, trace } = this.stream;
    const lacking = Math.max(LEAST_STRETCHES_IN_VIEW - (to - from) / trace.stride, 0) / 2;
    this.range = [
      Math.max(Math.floor(from / trace.stride - lacking) * trace.stride, 0),
      Math.min(Math.ceil(to / trace.stride + lacking) * trace.stride, rows),
    ];
  }
}
