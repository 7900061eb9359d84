"use strict";

// Filters, groups and pages the cards of each listing. It writes text into the page, never markup.
const PAGE = 30;
const SPOKEN_FACETS = new Set(["kind", "reason", "verdict", "label"]);
const number = (count) => count.toLocaleString("en");

class Listing {
  constructor(root) {
    this.root = root;
    this.box = root.querySelector(".cards");
    this.cards = [...this.box.children].map((element) => ({
      element,
      facets: JSON.parse(element.dataset.facets),
    }));
    this.selects = [...root.querySelectorAll("[data-facet]")];
    this.shown = [];
    this.matches = [];
    this.limit = PAGE;
    root.querySelector(".filters").addEventListener("input", () => this.filter());
    root.querySelector("[data-more]").addEventListener("click", () => this.extend(PAGE));
    root.querySelector("[data-all]").addEventListener("click", () => this.extend(Infinity));
  }

  start() {
    this.selects.forEach((select) => this.offerValues(select));
    this.filter();
  }

  offerValues(select) {
    const name = select.dataset.facet;
    if (select.length > 1) return;
    const counts = tally(this.cards, name);
    for (const value of [...counts.keys()].sort(new Intl.Collator("en", { numeric: true }).compare)) {
      this.offer(select, value, SPOKEN_FACETS.has(name) ? value.replaceAll("_", " ") : value);
    }
    select.parentElement.hidden = [...counts.values()].every((count) => count === this.cards.length);
  }

  offer(select, value, label) {
    select.add(Object.assign(new Option(label, value), { spoken: label }));
  }

  // The cards that pass the filters, or all of them but one.
  passing(ignored) {
    const chosen = this.selects.filter((select) => select.value && select !== ignored);
    const least = parseFloat(this.root.querySelector("[data-least]")?.value);
    const words = this.root.querySelector("[data-search]").value.toLowerCase().match(/\S+/g) ?? [];
    return this.cards.filter(
      (card) =>
        chosen.every((select) => card.facets[select.dataset.facet]?.includes(select.value)) &&
        // As the card spells its score: one that reads 0.80 meets 0.8.
        !(Number(Number(card.element.dataset.score).toFixed(2)) < least) &&
        words.every((word) => (card.text ??= searchText(card.element)).includes(word)),
    );
  }

  filter() {
    this.matches = this.grouped(this.passing());
    this.limit = PAGE;
    this.recount();
    this.show();
  }

  // Each choice says how many cards it would show, given the other filters.
  recount() {
    for (const select of this.selects) {
      const counts = tally(this.passing(select), select.dataset.facet);
      for (const option of [...select.options].slice(1)) {
        option.text = `${option.spoken} (${number(counts.get(option.value) ?? 0)})`;
      }
    }
  }

  get grouping() {
    return this.root.querySelector("[data-group]")?.value;
  }

  // Items keep their order, and the source with the most cards comes first.
  grouped(cards) {
    if (this.grouping !== "source") return cards;
    const groups = new Map(cards.map((card) => [card.facets.source[0], []]));
    cards.forEach((card) => groups.get(card.facets.source[0]).push(card));
    return [...groups.values()].sort((a, b) => b.length - a.length).flat();
  }

  extend(count) {
    const next = this.matches[this.limit];
    this.limit += count;
    this.show();
    next?.element.focus();
  }

  show(limit = this.limit) {
    this.shown.forEach((card) => card.element.classList.remove("shown"));
    this.shown = this.matches.slice(0, limit);
    for (const { element } of this.shown) {
      element.classList.add("shown");
      element.tabIndex = -1;
    }
    if (this.grouping) this.arrange();
    const { things } = this.root.dataset;
    const [shown, matches, all] = [this.shown, this.matches, this.cards].map((list) => list.length);
    const of = `${number(shown)} of ${number(matches)}`;
    this.root.querySelector("[role=status]").textContent = matches
      ? `Showing ${of} ${things}${matches < all ? " that match the filters" : ""}.`
      : `No ${things} match the filters.`;
    this.root.querySelectorAll(".paging button").forEach((button) => (button.hidden = shown === matches));
    this.root.dispatchEvent(new Event("shown"));
  }

  arrange() {
    const { grouping } = this;
    this.box.querySelectorAll(".group").forEach((heading) => heading.remove());
    let previous;
    for (const { element, facets } of this.shown) {
      const [group] = facets[grouping];
      if (grouping === "source" && group !== previous) {
        const heading = document.createElement("h3");
        this.box.append(Object.assign(heading, { className: "group", textContent: group }));
      }
      element.classList.toggle("continues", grouping === "item" && group === previous);
      this.box.append(element);
      previous = group;
    }
  }
}

function tally(cards, facet) {
  const counts = new Map();
  for (const card of cards) {
    for (const value of new Set(card.facets[facet])) {
      if (value) counts.set(value, (counts.get(value) ?? 0) + 1);
    }
  }
  return counts;
}

function searchText(element) {
  const copy = element.cloneNode(true);
  copy.querySelectorAll("button, svg, .key b").forEach((part) => part.remove());
  return copy.textContent.toLowerCase();
}

const listings = [...document.querySelectorAll(".listing")].map((root) => new Listing(root));
document.addEventListener("DOMContentLoaded", () => listings.forEach((listing) => listing.start()));
// Paper has no "Show more", so it gets every card that the filters pass.
addEventListener("beforeprint", () => {
  listings.forEach((listing) => listing.show(Infinity));
  document.querySelectorAll(".shown details, .notice, .technical").forEach((details) => (details.open = true));
});
addEventListener("afterprint", () => listings.forEach((listing) => listing.show()));
