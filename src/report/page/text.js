// Numbers and moments in words.

const NOTHING = "\u2013";
const wholeFormat = new Intl.NumberFormat("en");

function whole(number) {
  return wholeFormat.format(number);
}

function counted(number, noun) {
  return `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
}

function rounded(number, digits = 3) {
  if (number === null) return NOTHING;
  const value = Number(number.toPrecision(digits));
  const size = Math.abs(value);
  const plain = size === 0 || (size >= 1e-3 && size < 1e6);
  const text = !plain ? value.toExponential().replace("+", "") : size >= 1000 ? whole(value) : value;
  return `${text}`.replaceAll("-", "\u2212");
}

function signed(number) {
  return (number > 0 ? "+" : "") + rounded(number);
}

/** With its trailing zeros, so that a column of them lines up. */
function faultSize(size) {
  const plain = Math.abs(size) >= 1e-3 && Math.abs(size) < 100;
  return plain ? `${size > 0 ? "+" : "\u2212"}${Math.abs(size).toPrecision(3)}` : signed(size);
}

function percent(share) {
  return `${share > 0 && share < 0.001 ? rounded(100 * share, 1) : (100 * share).toFixed(1)}%`;
}

function timesLimit(level) {
  if (level === null) return NOTHING;
  return `${level >= 0.1 && level < 100 ? level.toFixed(level < 10 ? 2 : 1) : rounded(level)}\u00d7`;
}

/** A moment is { at, row, time }: its place in the stream, and the input's number and time. */
function when(moment) {
  return moment.time || `row ${whole(moment.row)}`;
}

