"use strict";
// Pages are complete without this script. It adds sorting, searching, paging and each row's details,
// and only ever writes users' text through textContent.
document.documentElement.classList.add("scripted");

const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
const searchable = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

// Fills a copy of a template: each [data-part] takes the rows of text that `parts` has under its name,
// or is dropped. A part's last [data-row] is the pattern, with one child for each text of a row.
function fillTemplate(template, parts) {
  const copy = template.content.firstElementChild.cloneNode(true);
  for (const part of copy.querySelectorAll("[data-part]")) {
    const rows = parts[part.dataset.part] ?? [];
    const pattern = part.querySelector("[data-row]");
    for (const texts of rows) {
      const row = pattern.cloneNode(true);
      texts.forEach((text, index) => (row.children[index].textContent = text));
      pattern.before(row);
    }
    (rows.length ? pattern : part).remove();
  }
  return copy;
}

// A table of people, of which one page is laid out at a time.
class Listing {
  constructor(root) {
    this.root = root;
    this.body = root.querySelector("tbody");
    this.search = root.querySelector("input[type=search]");
    this.pageSize = Number(root.dataset.pageSize);
    this.entries = Array.from(this.body.rows, (row, index) => ({ row, index }));
    this.matches = this.entries;
    this.page = 0;
    this.search.addEventListener("input", () => this.filter());
    root.addEventListener("click", (event) => {
      const button = event.target.closest("button");
      if (button?.matches(".sort")) this.sort(button.closest("th"));
      else if (button?.matches(".expand")) this.toggle(this.entryOf(button.closest("tr")));
      else if (button?.dataset.turn) this.turn(Number(button.dataset.turn));
    });
    this.show();
  }

  entryOf(row) {
    return this.entries.find((entry) => entry.row === row);
  }

  get lastPage() {
    return Math.max(0, Math.ceil(this.matches.length / this.pageSize) - 1);
  }

  filter() {
    const words = searchable(this.search.value).split(/\s+/).filter(Boolean);
    this.matches = this.entries.filter((entry) => {
      entry.text ??= searchable(`${entry.row.cells[0].textContent} ${entry.row.dataset.also ?? ""}`);
      entry.hidden = !words.every((word) => entry.text.includes(word));
      entry.row.hidden = entry.hidden;
      if (entry.details) entry.details.hidden = entry.hidden;
      return !entry.hidden;
    });
    this.page = 0;
    this.show();
  }

  sort(header) {
    const ascending = header.getAttribute("aria-sort") !== "ascending";
    for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const byName = header.cellIndex === 0;
    for (const entry of this.entries) {
      const cell = entry.row.cells[header.cellIndex];
      entry.key = byName ? cell.querySelector("bdi").textContent : parseFloat(cell.dataset.value);
    }
    const compare = byName ? collator.compare : (a, b) => a - b;
    // What is unknown comes last in both directions.
    this.entries.sort(
      (a, b) =>
        Number.isNaN(a.key) - Number.isNaN(b.key) || compare(a.key, b.key) * (ascending ? 1 : -1) || a.index - b.index,
    );
    this.body.replaceChildren();
    for (const { row, details } of this.entries) this.body.append(row, details ?? "");
    this.filter();
  }

  turn(step) {
    this.page = Math.min(Math.max(this.page + step, 0), this.lastPage);
    this.show();
    this.root.querySelector(".pager").scrollIntoView({ block: "nearest" });
  }

  show() {
    const first = this.page * this.pageSize;
    const end = Math.min(first + this.pageSize, this.matches.length);
    this.matches.forEach(({ row, details }, place) => {
      for (const element of [row, details]) element?.classList.toggle("off-page", place < first || place >= end);
    });
    const [from, to, of] = [first + 1, end, this.matches.length].map((count) => count.toLocaleString("en"));
    this.root.querySelector("[role=status]").textContent = end ? `Showing ${from}–${to} of ${of}` : "No match";
    for (const button of this.root.querySelectorAll("[data-turn]")) {
      button.hidden = this.lastPage === 0;
      // Not `disabled`, which would drop the keyboard's focus on reaching the last page.
      button.setAttribute("aria-disabled", this.page === (button.dataset.turn < 0 ? 0 : this.lastPage));
    }
  }

  toggle(entry) {
    if (entry.details) {
      entry.details.remove();
      entry.details = null;
    } else {
      this.parts ??= JSON.parse(this.root.querySelector("script").textContent);
      entry.details = fillTemplate(this.root.querySelector("template"), this.parts[entry.index]);
      // Columns that a narrow screen hides must not be spanned.
      entry.details.cells[0].colSpan = [...entry.row.cells].filter((cell) => cell.offsetParent).length;
      entry.row.after(entry.details);
    }
    entry.row.querySelector(".expand").setAttribute("aria-expanded", Boolean(entry.details));
  }

  reveal(row) {
    const entry = this.entryOf(row);
    this.search.value = "";
    this.filter();
    this.page = Math.floor(this.matches.indexOf(entry) / this.pageSize);
    this.show();
    if (!entry.details) this.toggle(entry);
    row.querySelector(".expand").focus();
    row.scrollIntoView();
  }
}

document.addEventListener("DOMContentLoaded", () => {
  const listings = Array.from(document.querySelectorAll(".listing"), (root) => new Listing(root));
  const follow = (hash) => {
    const row = document.getElementById(hash.slice(1));
    if (row) listings.find((listing) => listing.body === row.parentElement)?.reveal(row);
  };
  follow(location.hash);
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    // After the browser's own jump, which records the step for the Back button.
    if (link) setTimeout(follow, 0, link.hash);
  });
  document.querySelector("form[data-submit-on-load]")?.submit();
});
