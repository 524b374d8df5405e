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
  const text = !plain
    ? value.toExponential().replace("+", "")
    : size >= 1000
      ? whole(value)
      : value;
  return `${text}`.replaceAll("-", "\u2212");
}

function signed(number) {
  return (number > 0 ? "+" : "") + rounded(number);
}

/** A cause is [channel, share, size, spread]. One that goes both ways has no size to speak of. */
function swings([, , size, spread]) {
  return size !== null && Math.abs(size) < spread / 2;
}

function magnitude(cause) {
  return !cause || cause[2] === null ? null : Math.abs(swings(cause) ? cause[3] : cause[2]);
}

/** With its trailing zeros, so that a column of them lines up. */
function faultSize(cause) {
  const size = magnitude(cause);
  if (size === null) return NOTHING;
  if (swings(cause)) return `\u00b1${rounded(size)}`;
  return (
    (cause[2] < 0 ? "\u2212" : "+") +
    (size >= 1e-3 && size < 100 ? size.toPrecision(3) : rounded(size))
  );
}

function percent(share) {
  return `${share > 0 && share < 0.001 ? rounded(100 * share, 1) : (100 * share).toFixed(1)}%`;
}

function timesLimit(level) {
  if (level === null) return NOTHING;
  const plain = level >= 0.1 && level < 100;
  return `${plain ? level.toFixed(level < 10 ? 2 : 1) : rounded(level)}\u00d7`;
}

/** A moment is { at, row, time }: its place in the stream, and the input's number and time. */
function when(moment) {
  return moment.time || `row ${whole(moment.row)}`;
}
