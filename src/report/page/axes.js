// Scales, ticks and the frame that every chart shares.

const LETTER_WIDTH = 6.3;

function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/** The least and the greatest of the values that are not null, and of those in `including`. */
function extent(values, ...including) {
  const known = values.concat(including).filter((value) => value !== null);
  return [known.reduce((a, b) => Math.min(a, b)), known.reduce((a, b) => Math.max(a, b))];
}

/** About `count` multiples of 1, 2 or 5 times a power of ten. */
function roundNumbers(low, high, count, leastStep = 0) {
  const rough = Math.max((high - low) / count, leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const first = Math.ceil(low / step);
  const length = Math.max(Math.floor(high / step) - first + 1, 0);
  return Array.from({ length }, (_, i) => (first + i) * step);
}

/** A scale gives each value its share of the way from `low` to `high`, and offers ticks. */
function linearScale([low, high], margin = 0.06) {
  const room = (high - low) * margin || Math.abs(high) || 1;
  [low, high] = [low - room, high + room];
  return {
    share: (value) => (value - low) / (high - low),
    ticks: (count) => roundNumbers(low, high, count),
  };
}

function logScale([low, high]) {
  const [from, to] = [Math.log10(low) - 0.05, Math.log10(high) + 0.08];
  const ticks = (count) => {
    const powers = roundNumbers(Math.floor(from), to, count, 1);
    const factors = 2 * (to - from) < count ? [1, 2, 5] : [1];
    const values = powers.flatMap((power) => factors.map((factor) => factor * 10 ** power));
    return values.filter((value) => value >= 10 ** from && value <= 10 ** to);
  };
  return { share: (value) => (Math.log10(Math.max(value, 1e-300)) - from) / (to - from), ticks };
}

/**
 * Drops the ticks, each { at, label }, whose labels would touch the one before or leave the chart.
 */
function spaced(ticks, frame) {
  let taken = -Infinity;
  return ticks.filter(({ at, label }) => {
    const half = (label.length * LETTER_WIDTH) / 2;
    const fits = frame.x(at) - half > Math.max(taken + 8, 0) && frame.x(at) + half < frame.width;
    if (fits) taken = frame.x(at) + half;
    return fits;
  });
}

class Frame {
  /**
   * `across` is the [first, last] value from left to right, and `scale` runs from the bottom up.
   */
  constructor({ width, height, across, scale, label, top = 8, below = 20, left = 52 }) {
    Object.assign(this, { width, across, scale, top, left });
    this.right = Math.max(width - 10, left + 1);
    this.bottom = height - below;
    const viewBox = `0 0 ${width} ${height}`;
    this.node = svg("svg", { width, height, viewBox, role: "img", "aria-label": label });
  }

  x(value) {
    const [first, last] = this.across;
    return this.left + ((value - first) / (last - first)) * (this.right - this.left);
  }

  y(value) {
    return this.bottom - clamp(this.scale.share(value), 0, 1) * (this.bottom - this.top);
  }

  /** The value under the pointer, from left to right. */
  pointed(event) {
    const [first, last] = this.across;
    const x = event.clientX - this.node.getBoundingClientRect().left;
    return first + clamp((x - this.left) / (this.right - this.left), 0, 1) * (last - first);
  }

  add(tag, attributes, ...children) {
    return this.node.appendChild(svg(tag, attributes, ...children));
  }

  text(x, y, anchor, text, kind) {
    this.add("text", { x, y, "text-anchor": anchor, class: kind }, text);
  }

  level(value, kind) {
    const y = Math.round(this.y(value)) + 0.5;
    this.add("line", { x1: this.left, x2: this.right, y1: y, y2: y, class: kind });
  }

  upright(value, kind) {
    const x = this.x(value);
    return this.add("line", { x1: x, x2: x, y1: this.top, y2: this.bottom, class: kind });
  }

  /** The full height between two values, as far as they are in view. */
  stripe(from, to, kind) {
    const [x, end] = [from, to].map((value) => clamp(this.x(value), this.left, this.right));
    const height = this.bottom - this.top;
    return this.add("rect", { x, y: this.top, width: end - x, height, class: kind });
  }

  yAxis(format) {
    for (const value of this.scale.ticks(Math.max((this.bottom - this.top) / 22, 2))) {
      this.level(value, "grid");
      this.text(this.left - 6, this.y(value) + 4, "end", format(value));
    }
  }

  xAxis(ticks) {
    let d = `M${this.left},${this.bottom + 0.5}H${this.right}`;
    for (const { at, label } of spaced(ticks, this)) {
      d += `M${this.x(at)},${this.bottom}v4`;
      this.text(this.x(at), this.bottom + 15, "middle", label);
    }
    this.add("path", { d, class: "axis" });
  }

  point(at, value) {
    return `${this.x(at).toFixed(1)},${this.y(value).toFixed(1)}`;
  }

  /** A path through [at, value] pairs. It breaks at null, and shows a lone point as a dot. */
  line(points) {
    const step = ([at, value], i) => {
      if (value === null) return "";
      const joined = i > 0 && points[i - 1][1] !== null;
      return joined ? `L${this.point(at, value)}` : `M${this.point(at, value)}h0`;
    };
    return points.map(step).join("");
  }

  dots(points) {
    return points.map((point) => this.line([point])).join("");
  }

  /** A path of bars from `base`, for [from, to, value] triples. */
  bars(bars, base) {
    const bar = ([from, to, value]) => {
      const width = Math.max(this.x(to) - this.x(from), 1).toFixed(1);
      const rise = this.y(value) - this.y(base);
      const height = (value > base ? Math.min(rise, -1) : rise).toFixed(1);
      return `M${this.point(from, base)}v${height}h${width}v${-height}z`;
    };
    return bars
      .filter(([, , value]) => value !== null)
      .map(bar)
      .join("");
  }

  /** `describe(value)` returns where the cursor snaps to, and the lines of the tooltip. */
  onHover(describe) {
    let cursor;
    const onpointerleave = () => {
      cursor?.remove();
      hideTooltip();
    };
    const onpointermove = (event) => {
      onpointerleave();
      const found = describe(this.pointed(event));
      if (!found) return;
      cursor = this.upright(found.at, "cursor");
      showTooltip(event, found.lines);
    };
    fill(this.node, { onpointermove, onpointerleave }, []);
  }
}
