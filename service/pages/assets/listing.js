// A table of people, of which only one page of rows exists at a time.
const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
const sameLetter = new Intl.Collator("en", { sensitivity: "base" });
const PLAIN_LETTERS = [..."abcdefghijklmnopqrstuvwxyz", "ae", "oe"];
const plainLetters = new Map();
const printing = matchMedia("print");

// The collator knows the letters that have no separate accent to drop, such as ł and ø.
function plainLetter(letter) {
  if (!plainLetters.has(letter)) {
    plainLetters.set(letter, PLAIN_LETTERS.find((plain) => sameLetter.compare(plain, letter) === 0) ?? letter);
  }
  return plainLetters.get(letter);
}

// Without case, accents and punctuation, however the apostrophe was typed.
function searchable(text) {
  const bare = text.normalize("NFKD").toUpperCase().toLowerCase().replace(/[\p{M}\p{P}\p{Sk}\p{Cf}ʹ-ʿ]/gu, "");
  return bare.replace(/(?![a-z])\p{Script=Latin}/gu, plainLetter);
}

class Listing {
  constructor(root) {
    this.root = root;
    this.data = JSON.parse(root.querySelector("script").textContent);
    this.body = root.querySelector("tbody");
    this.search = root.querySelector("input[type=search]");
    this.headers = Array.from(root.querySelectorAll(".sort"), (button) => button.closest("th"));
    this.pageSize = Number(root.dataset.pageSize);
    this.entries = this.data.ids.map((id, index) => ({ id, index }));
    this.search.addEventListener("input", () => this.filter());
    root.addEventListener("click", (event) => {
      const button = event.target.closest("button");
      const header = button?.closest("th");
      if (button?.matches(".sort")) this.sort(header, header.getAttribute("aria-sort") !== "ascending");
      else if (button?.matches(".expand")) this.toggle(this.entries.find(({ row }) => row === header.parentElement));
      else if (button?.dataset.turn) this.turn(Number(button.dataset.turn));
    });
    this.filter();
  }

  get lastPage() {
    return Math.max(0, Math.ceil(this.matches.length / this.pageSize) - 1);
  }

  rowOf(entry) {
    if (!entry.row) {
      const row = (entry.row = this.root.querySelector("template.row").content.firstElementChild.cloneNode(true));
      [row.querySelector("bdi").textContent, row.id] = this.data.people[entry.index];
      for (const [severity, label] of this.data.tags[entry.index]) {
        row.cells[0].append(" ", element("span", { className: `tag ${severity}` }, label));
      }
      fillCells(row.cells[1], this.data.columns, entry.index);
    }
    return entry.row;
  }

  filter() {
    const { people, also, tags } = this.data;
    const words = searchable(this.search.value).split(/\s+/).filter(Boolean);
    const textOf = ({ index }) => searchable([people[index][0], also[index], ...tags[index].map((tag) => tag[1])].join(" "));
    this.matches = this.entries.filter((entry) => words.every((word) => (entry.text ??= textOf(entry)).includes(word)));
    this.page = 0;
    this.show();
  }

  sort(header, ascending) {
    for (const other of this.headers) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const keys = (this.data.columns[this.headers.indexOf(header) - 1]?.values ?? this.data.people).map(sortValue);
    const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b) * (ascending ? 1 : -1);
    // What is unknown comes last in both directions.
    this.entries.sort(
      ({ index: a }, { index: b }) => isUnknown(keys[a]) - isUnknown(keys[b]) || compare(keys[a], keys[b]) || a - b,
    );
    this.filter();
  }

  turn(step) {
    if (this.page + step < 0 || this.page + step > this.lastPage) return;
    this.page += step;
    this.show();
    this.root.scrollIntoView();
    this.body.querySelector(".expand").focus({ preventScroll: true });
  }

  show(everyone = printing.matches) {
    const first = this.page * this.pageSize;
    const end = Math.min(first + this.pageSize, this.matches.length);
    const shown = new Set(everyone ? this.matches : this.matches.slice(first, end));
    this.body.replaceChildren();
    for (const entry of shown) this.body.append(this.rowOf(entry), entry.details ?? "");
    // Opened details stay in the page, with whatever was typed into them.
    for (const entry of this.entries.filter(({ details }) => details)) {
      entry.details.hidden = !shown.has(entry);
      if (entry.details.hidden) this.body.append(entry.details);
    }
    this.spanColumns();
    const [from, to, of] = [first + 1, end, this.matches.length].map((count) => count.toLocaleString("en"));
    this.root.querySelector(".pager [role=status]").textContent = end ? `Showing ${from}–${to} of ${of}` : "No match";
    for (const button of this.root.querySelectorAll("[data-turn]")) {
      button.hidden = this.lastPage === 0;
      button.setAttribute("aria-disabled", this.page === (button.dataset.turn < 0 ? 0 : this.lastPage));
    }
  }

  // Columns that a narrow screen hides must not be spanned.
  spanColumns() {
    const cells = Array.from(this.headers[0].parentElement.cells);
    for (const { details } of this.entries) {
      if (details) details.cells[0].colSpan = cells.filter((cell) => getComputedStyle(cell).display !== "none").length;
    }
  }

  toggle(entry) {
    entry.details?.remove();
    entry.details = entry.details ? null : detailsOf(this.data, entry.index, this.root);
    const row = this.rowOf(entry);
    row.querySelector(".expand").setAttribute("aria-expanded", Boolean(entry.details));
    if (!entry.details) return;
    entry.details.hidden = !row.isConnected;
    if (row.isConnected) row.after(entry.details);
    else this.body.append(entry.details);
    this.spanColumns();
    entry.details.dispatchEvent(new CustomEvent("peerlens:details", { bubbles: true, detail: { id: entry.id } }));
  }

  // `target` is a row's anchor, or the listing's noun and an id, as in student=s01.
  reveal(target) {
    const { noun, people } = this.data;
    const id = new URLSearchParams(target).get(noun);
    const entry = this.entries.find((each) => each.id === id || people[each.index][1] === target);
    if (!entry) return;
    this.search.value = "";
    this.filter();
    this.page = Math.floor(this.matches.indexOf(entry) / this.pageSize);
    this.show();
    if (!entry.details) this.toggle(entry);
    entry.row.querySelector(".expand").focus();
    entry.row.scrollIntoView();
  }

  resume(earlier) {
    const sorted = earlier.headers.find((header) => header.hasAttribute("aria-sort"));
    const header = this.headers.find((each) => each.textContent === sorted?.textContent);
    this.search.value = earlier.search.value;
    if (header) this.sort(header, sorted.getAttribute("aria-sort") === "ascending");
    else this.filter();
    this.page = Math.min(earlier.page, this.lastPage);
    this.show();
    const opened = new Set(earlier.entries.filter((entry) => entry.details).map((entry) => entry.id));
    for (const entry of this.entries) if (opened.has(entry.id)) this.toggle(entry);
  }
}
