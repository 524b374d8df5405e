// A stream's events, and the channels that contribute to them.

function eventColumns(unit) {
  const length = (event) => event.end.at - event.start.at + 1;
  const names = (event) =>
    event.causes.slice(0, Math.min(event.responsible, 3)).map(([name]) => name);
  return [
    { title: "Start", rising: true, value: (e) => e.start.at, cell: (e) => when(e.start) },
    { title: "End", rising: true, value: (e) => e.end.at, cell: (e) => when(e.end) },
    {
      title: `${unit[0].toUpperCase()}${unit.slice(1)}s`,
      number: true,
      value: length,
      cell: (e) => whole(length(e)),
    },
    {
      title: "Peak",
      hint: "In multiples of the limit",
      number: true,
      value: (e) => e.peak,
      cell: (e) => timesLimit(e.peak),
    },
    {
      title: "Channels",
      rising: true,
      value: (e) => names(e)[0],
      cell: (e) => names(e).join(", "),
    },
    {
      title: "Fault size",
      hint: "Of the first channel, in its own units; \u00b1 where it swings",
      number: true,
      value: (e) => magnitude(e.causes[0]),
      cell: (e) => faultSize(e.causes[0]),
    },
  ];
}

/** Only the causes of one event are `sized`: faults of either sign would cancel over several. */
function causeBars(causes, sized) {
  const header = ["Channel", "", "Share", sized && "Fault size"].map((title, i) =>
    html("b", { class: i > 1 ? "muted number" : "muted" }, title),
  );
  const row = (cause) => {
    const [name, share] = cause;
    const part = share / causes[0][1];
    const responsible = part >= 0.5;
    return [
      html("span", {}, name),
      html("div", {
        class: responsible ? "bar responsible" : "bar",
        style: `width: ${100 * part}%`,
      }),
      html("span", { class: "number" }, percent(share)),
      html("span", { class: "number" }, sized && responsible && faultSize(cause)),
    ];
  };
  return html("div", { class: "causes" }, header, causes.flatMap(row));
}

/** `onChoose` gets the event whose contributions are shown, or null for those of all alarms. */
function eventCards(stream, onChoose) {
  if (stream.events.length === 0) return [];
  const contributions = html("section", { class: "card third", id: "contributions" });
  const showCauses = (event) => {
    const back = html("button", { onclick: () => table.choose(null) }, "All alarms");
    contributions.replaceChildren(
      heading("Contributions", event && back),
      caption(
        event
          ? `To the event that peaks at ${when(event.peakAt)}.`
          : "To all alarms, until an event is chosen.",
      ),
      causeBars((event ?? stream).causes, Boolean(event)),
    );
  };
  const table = new SortableTable(eventColumns(stream.unit), stream.events, {
    sortedBy: 2,
    onChoose: (event) => {
      showCauses(event);
      onChoose(event);
    },
  });
  // Where most alarms are the expected false ones, their contributions would hide the fault's.
  const first = stream.sustained && stream.share < 2 * stream.expected ? stream.events[0] : null;
  table.mark(first);
  showCauses(first);
  const listed =
    stream.events.length < stream.eventCount
      ? ` The longest, highest and latest of ${whole(stream.eventCount)}; events.csv has them all.`
      : "";
  const events = html(
    "section",
    { class: "card two-thirds", id: "events" },
    heading("Events"),
    caption(`Runs of consecutive alarms.${listed}`),
    table.node,
  );
  return [events, contributions];
}
