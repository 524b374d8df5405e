// A table that sorts by any column, and in which one row is chosen.

const ROWS_PER_PAGE = 200;
const naturalOrder = new Intl.Collator("en", { numeric: true });

/**
 * A column is { title, hint, value(item), cell(item), number, rising }. `value` is what it sorts
 * by; a first click sorts the largest to the top, unless the column is `rising`.
 */
class SortableTable {
  constructor(columns, items, { sortedBy, onChoose }) {
    Object.assign(this, { columns, items, onChoose, chosen: null });
    this.headers = columns.map((column) => this.header(column));
    this.body = html("tbody");
    this.more = html("button", { class: "more", onclick: () => this.showMore() });
    const head = html("thead", {}, html("tr", {}, this.headers));
    this.node = html("div", { class: "scroller" }, html("table", {}, head, this.body), this.more);
    this.sortBy(columns[sortedBy]);
  }

  header(column) {
    const label = column.value
      ? html("button", { onclick: () => this.sortBy(column) }, column.title)
      : column.title;
    return html("th", { class: column.number && "number", title: column.hint }, label);
  }

  sortBy(column) {
    this.rising = column === this.column ? !this.rising : Boolean(column.rising);
    this.column = column;
    for (const header of this.headers) header.removeAttribute("aria-sort");
    const header = this.headers[this.columns.indexOf(column)];
    header.setAttribute("aria-sort", this.rising ? "ascending" : "descending");
    this.show(this.items);
  }

  /** Items without a value come last either way. */
  compare(a, b) {
    const [x, y] = [a, b].map((item) => this.column.value(item) ?? null);
    if (x === null || y === null) return (x === null) - (y === null);
    return (typeof x === "string" ? naturalOrder.compare(x, y) : x - y) * (this.rising ? 1 : -1);
  }

  show(items) {
    this.items = items;
    this.sorted = [...items].sort((a, b) => this.compare(a, b));
    this.rows = new Map();
    this.body.replaceChildren();
    this.node.scrollTop = 0;
    this.showMore();
  }

  showMore() {
    for (const item of this.sorted.slice(this.rows.size, this.rows.size + ROWS_PER_PAGE)) {
      this.rows.set(item, this.body.appendChild(this.row(item)));
    }
    const left = this.sorted.length - this.rows.size;
    this.more.hidden = left === 0;
    this.more.textContent = `Show more of the other ${whole(left)}`;
    this.mark(this.chosen);
  }

  row(item) {
    const onkeydown = (event) => {
      const { previousSibling, nextSibling } = event.currentTarget;
      const next = { Enter: event.currentTarget, ArrowUp: previousSibling, ArrowDown: nextSibling }[
        event.key
      ];
      if (!next) return;
      event.preventDefault();
      next.focus();
      next.click();
    };
    const cells = this.columns.map((column) =>
      html("td", { class: column.number && "number" }, column.cell(item)),
    );
    return html("tr", { tabindex: 0, onclick: () => this.choose(item), onkeydown }, cells);
  }

  choose(item) {
    this.mark(item);
    this.onChoose(item);
  }

  mark(item) {
    this.rows.get(this.chosen)?.removeAttribute("aria-current");
    this.chosen = item;
    this.rows.get(item)?.setAttribute("aria-current", "true");
  }
}
