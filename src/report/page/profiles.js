// Charts across channels or components: residuals, the spectrum and the signatures.

/** With more channels than this, a profile is a curve rather than bars. */
const MOST_BARS = 64;
const LONGEST_TICK = 16;

function channelTicks(names, width) {
  const labels = names.map((name) =>
    name.length > LONGEST_TICK ? `\u2026${name.slice(1 - LONGEST_TICK)}` : name,
  );
  const longest = extent(labels.map((label) => label.length))[1];
  const room = Math.max(
    (width - 62) / (longest * LETTER_WIDTH + (names.length > MOST_BARS ? 30 : 9)),
    1,
  );
  const places = roundNumbers(
    0,
    names.length - 1,
    room * ((names.length - 1) / names.length) || 1,
    1,
  );
  return (names.length <= room ? [...names.keys()] : places).map((i) => ({
    at: i + 0.5,
    label: labels[i],
  }));
}

/** Each of the series is { label, kind, values }, with a value for each name. */
function profileChart(names, series, options) {
  const scale = linearScale(
    extent(
      series.flatMap(({ values }) => values),
      0,
    ),
  );
  const frame = new Frame({ across: [0, names.length], scale, ...options });
  if (!options.bare) frame.yAxis(signed);
  frame.level(0, "zero");
  series.forEach(({ kind, values }, s) => {
    if (names.length > MOST_BARS) {
      frame.add("path", {
        d: frame.line(values.map((v, i) => [i + 0.5, v])),
        class: `${kind} line`,
      });
      return;
    }
    const from = (i, place) => i + 0.15 + (0.7 * place) / series.length;
    const bars = values.map((value, i) => [from(i, s), from(i, s + 1), value]);
    frame.add("path", { d: frame.bars(bars, 0), class: `${kind} solid` });
  });
  if (options.below !== 0) frame.xAxis(channelTicks(names, options.width));
  frame.onHover((at) => {
    const i = Math.min(Math.floor(at), names.length - 1);
    return {
      at: i + 0.5,
      lines: [names[i], ...series.map((s) => `${s.label}: ${signed(s.values[i])}`)],
    };
  });
  return frame;
}

/** Names the channel at which the values lie furthest from 0. */
function labelExtreme(frame, names, values) {
  const i = values.reduce(
    (best, value, j) => (Math.abs(value) > Math.abs(values[best]) ? j : best),
    0,
  );
  const toTheRight = i < values.length / 2;
  const x = frame.x(i + (toTheRight ? 0.85 : 0.5)) + (toTheRight ? 5 : -5);
  const y = clamp(frame.y(values[i]) + 4, frame.top + 8, frame.bottom - 4);
  frame.text(x, y, toTheRight ? "start" : "end", names[i], "strong halo");
}

function residualCard({ model, quietResidual, alarmResidual, unit }) {
  const series = [
    { label: "Not in alarm", kind: "quiet", values: quietResidual },
    { label: "In alarm", kind: "alarm", values: alarmResidual },
  ].filter(({ values }) => values);
  if (series.length === 0) return null;
  const title = unit === "cycle" ? "Mean residual along the cycle" : "Mean residual by channel";
  const draw = (width) => {
    const frame = profileChart(model.names, series, { width, height: 190, label: title });
    if (alarmResidual) labelExtreme(frame, model.names, alarmResidual);
    return frame.node;
  };
  const stride = model.channelStride;
  const thinned = stride > 1 ? ` Each point is the most extreme of ${stride} neighbours.` : "";
  return html(
    "section",
    { class: "card", id: "residuals" },
    heading(title, ...series.map(({ kind, label }) => key(kind, label))),
    caption(`What the model leaves unexplained, in deviations of the noise.${thinned}`),
    chartSlot(draw),
  );
}

function spectrumChart({ eigenvalues, components, variance }, width) {
  const [least, largest] = extent(eigenvalues);
  const floor = Math.max(least, largest * 1e-12);
  const scale = logScale([floor / 1.5, largest]);
  const across = [0.5, eigenvalues.length + 0.5];
  const frame = new Frame({ width, height: 230, across, scale, label: "Eigenvalues" });
  frame.yAxis(rounded);
  const gap = eigenvalues.length > MOST_BARS ? 0 : 0.15;
  const bars = eigenvalues.map((value, i) => [i + 0.5 + gap, i + 1.5 - gap, value]);
  frame.add("path", { d: frame.bars(bars.slice(0, components), 0), class: "quiet solid" });
  frame.add("path", { d: frame.bars(bars.slice(components), 0), class: "quiet faint" });
  if (components < eigenvalues.length) {
    frame.upright(components + 0.5, "limit");
    const toTheRight = components < 0.8 * eigenvalues.length;
    const x = frame.x(components + 0.5) + (toTheRight ? 6 : -6);
    frame.text(
      x,
      frame.top + 10,
      toTheRight ? "start" : "end",
      `cut after ${components}`,
      "strong halo",
    );
  }
  const numbers = roundNumbers(1, eigenvalues.length, width / 45, 1);
  frame.xAxis(numbers.map((at) => ({ at, label: `${at}` })));
  frame.onHover((pointed) => {
    const at = clamp(Math.round(pointed), 1, eigenvalues.length);
    const value = eigenvalues[at - 1];
    return {
      at,
      lines: [`Component ${at}`, `${rounded(value)}, ${percent(value / variance)} of the variance`],
    };
  });
  return frame.node;
}

function spectrumCard(model) {
  const { eigenvalues, components, variance } = model;
  if (eigenvalues.length === 0) return null;
  const kept = eigenvalues.slice(0, components).reduce((a, b) => a + b, 0);
  const count = model.eigenvalueCount;
  const shown = eigenvalues.length < count ? `, ${eigenvalues.length} of ${whole(count)}` : "";
  return html(
    "section",
    { class: "card half", id: "spectrum" },
    heading(`Eigenvalue spectrum${shown}`),
    caption(
      `The first ${components === 1 ? "component holds" : `${components} components hold`} ` +
        `${percent(
          kept / variance,
        )} of the healthy variance. Early damage tends to show in the rest.`,
    ),
    chartSlot((width) => spectrumChart(model, width)),
  );
}

function signatureCard({ signatures, names, components, eigenvalues }) {
  if (signatures.length === 0) return null;
  const draw = (width) =>
    signatures.map((values, k) => {
      const label = `Signature ${k + 1}`;
      const below = k + 1 === signatures.length ? 20 : 0;
      const height = clamp(210 / signatures.length, 44, 210) + below;
      const options = { width, height, label, below, top: 4, bare: true };
      const frame = profileChart(names, [{ label, kind: "quiet", values }], options);
      frame.text(frame.left - 14, (frame.top + frame.bottom) / 2 + 4, "end", `${k + 1}`, "strong");
      return frame.node;
    });
  const shown =
    signatures.length < components ? `; the first ${signatures.length} of ${components}` : "";
  return html(
    "section",
    { class: `card ${eigenvalues.length > 0 ? "half" : ""}`, id: "signatures" },
    heading("Signatures"),
    caption(`The patterns in which the channels move together when healthy${shown}.`),
    chartSlot(draw),
  );
}
