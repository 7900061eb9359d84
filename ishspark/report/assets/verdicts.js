// Verdicts on pairs, leaks or responses: buttons and keys, kept in the browser, and downloaded.
const UNDECIDED = "undecided";
const NAME = "ishspark name";

// For each sort of card: its choices as [value, label, key], the key under which verdicts are
// kept (never any text), and the download's name, header and cells, and what a row of it is about.
const SORTS = {
  pairs: ({ inputs }) => ({
    file: "verdicts.csv",
    header: "id_a,id_b,hash_a,hash_b,verdict",
    choices: () => [["enemy", "Enemy", "e"], ["not_enemy", "Not enemy", "n"]],
    // A verdict holds while both texts do. Without hashes, it holds for these very input files.
    keyOf([idA, idB, hashA, hashB]) {
      const sides = [[idA, hashA || inputs], [idB, hashB || inputs]];
      return `ishspark pair verdicts ${sides.map((side) => JSON.stringify(side)).sort()}`;
    },
    cells: (row, verdict) => [...row, verdict],
    subjectOf: (row) => JSON.stringify([row.id_a, row.id_b].sort()),
  }),
  leaks: () => ({
    file: "leak-verdicts.csv",
    header: "id,evidence_id,source,hash_a,verdict",
    choices: () => [["leak", "Leaked", "l"], ["not_leak", "Not leaked", "n"]],
    keyOf: (row) => `ishspark leak verdicts ${JSON.stringify(row.slice(1))}`,
    cells: (row, verdict) => [...row, verdict],
    subjectOf: (row) => JSON.stringify([row.evidence_id, row.source]),
  }),
  responses: ({ prompts }) => ({
    file: "human-scores.csv",
    header: "prompt_id,response_id,question,response,label,predicted",
    choices: ([prompt]) => prompts[prompt].choices,
    keyOf: (row) => `ishspark scores ${JSON.stringify(row.slice(0, 3))}`,
    cells: ([prompt, id, , text, predicted], label) => [
      prompt, id, prompts[prompt].question ?? "", text, label, predicted,
    ],
    subjectOf: (row) => JSON.stringify([row.prompt_id, row.response_id]),
  }),
};

// The browser's storage, or this page's memory where the browser refuses.
class Keeping {
  unsaved = new Map();

  get(key) {
    try {
      return this.unsaved.get(key) ?? localStorage.getItem(key) ?? "";
    } catch {
      return "";
    }
  }

  set(key, value) {
    try {
      if (value) localStorage.setItem(key, value);
      else localStorage.removeItem(key);
      this.unsaved.delete(key);
    } catch {
      this.unsaved.set(key, value);
      const note = document.getElementById("keeping");
      note.textContent = "This browser will not keep them: download them before you close the page.";
      note.className = "lost";
    }
  }

  // Each person's [verdict, when].
  verdicts(key) {
    return new Map(JSON.parse(this.get(key) || "[]"));
  }

  change(key, edit) {
    const verdicts = this.verdicts(key);
    edit(verdicts);
    this.set(key, verdicts.size ? JSON.stringify([...verdicts]) : "");
  }
}

class VerdictBar {
  constructor(data) {
    this.sort = SORTS[data.sort](data);
    this.earlier = data.earlier;
    this.kept = new Keeping();
    this.made = [];
    this.name = document.getElementById("who");
    this.name.value = this.who = this.kept.get(NAME);
    this.cards = listings.flatMap((listing) => listing.cards);
    for (const card of this.cards) {
      card.row = JSON.parse(card.element.dataset.row);
      card.key = this.sort.keyOf(card.row);
      card.choices = this.sort.choices(card.row);
    }
    listings.forEach((listing) => this.attach(listing));
    this.name.addEventListener("change", () => this.sign(this.name.value));
    document.getElementById("download").addEventListener("click", () => this.download());
    addEventListener("storage", () => this.refresh());
    addEventListener("beforeunload", (event) => this.kept.unsaved.size && event.preventDefault());
    this.refresh();
  }

  attach(listing) {
    const select = listing.root.querySelector("[data-facet=verdict]");
    const choices = new Map([[UNDECIDED, "Undecided"], ...listing.cards.flatMap((card) => card.choices)]);
    choices.forEach((label, value) => listing.offer(select, value, label));
    select.parentElement.hidden = false;
    listing.root.addEventListener("shown", () => listing.shown.forEach((card) => this.equip(card)));
    listing.box.addEventListener("keydown", (event) => this.press(event, listing));
  }

  equip(card) {
    card.buttons ??= card.choices.map(([value, textContent, key]) => {
      const button = Object.assign(document.createElement("button"), { value, textContent });
      button.ariaDescription = card.row.slice(0, 2).join(", ");
      if (key) button.title = `Key: ${(button.ariaKeyShortcuts = key).toUpperCase()}`;
      // To press a verdict again takes it back, but a double click is one press.
      button.addEventListener("click", (event) => {
        if (event.detail < 2) this.decide(card, card.own === value ? null : value);
      });
      card.element.querySelector(".choices").append(button);
      return button;
    });
    card.buttons.forEach((button) => button.setAttribute("aria-pressed", button.value === card.verdict));
    card.element.dataset.verdict = card.verdict ?? UNDECIDED;
  }

  press(event, listing) {
    const place = listing.shown.findIndex((card) => card.element.contains(event.target));
    if (place < 0 || event.ctrlKey || event.metaKey || event.altKey) return;
    const [card, key] = [listing.shown[place], event.key.toLowerCase()];
    const verdict = card.choices.find((choice) => choice[2] === key)?.[0];
    if (event.repeat && (verdict || key === "u")) return;
    if (verdict) this.decide(card, verdict);
    else if (key === "u") return this.undo(card.own ? card : this.made.at(-1));
    const step = verdict ? 1 : { j: 1, k: -1 }[key];
    if (!step) return;
    if (place + step === listing.shown.length) listing.extend(PAGE);
    visit(listing.shown[place + step]);
  }

  undo(card) {
    if (card) this.decide(card, null);
    visit(card);
  }

  decide(card, verdict) {
    if (verdict === card.own) return;
    const when = `${new Date().toISOString().slice(0, 19)}Z`;
    this.kept.change(card.key, (all) => (verdict ? all.set(this.who, [verdict, when]) : all.delete(this.who)));
    this.made = this.made.filter((each) => each !== card).concat(verdict ? [card] : []);
    this.refresh();
  }

  // What was decided under no name becomes this person's. Other people's verdicts stay theirs.
  sign(name) {
    this.name.value = this.who = name.trim().replace(/\s+/g, " ");
    this.kept.set(NAME, this.who);
    for (const { key } of this.who ? this.cards : []) {
      const nameless = this.kept.verdicts(key).get("");
      if (nameless) this.kept.change(key, (all) => all.set(this.who, nameless).delete(""));
    }
    this.refresh();
  }

  refresh() {
    this.decided = new Map();
    const others = new Set();
    for (const card of this.cards) {
      const verdicts = this.kept.verdicts(card.key);
      const [own, when] = verdicts.get(this.who) ?? [];
      if (own) this.decided.set(card.key, [...this.sort.cells(card.row, own), this.who, when]);
      verdicts.forEach((_, who) => who && who !== this.who && others.add(who));
      card.own = own;
      card.verdict = own ?? card.element.dataset.given;
      card.facets.verdict = [card.verdict ?? UNDECIDED];
      if (card.buttons) this.equip(card);
    }
    listings.forEach((listing) => listing.recount());
    const all = new Set(this.cards.map((card) => card.key)).size;
    document.getElementById("decided").textContent =
      `${number(this.decided.size)} of ${number(all)} on this page decided.` +
      (others.size ? ` More are kept under the name ${[...others].join(", ")}.` : "");
    document.getElementById("download").disabled = !this.decided.size;
  }

  download() {
    if (!this.who) this.sign(prompt("Your name, to stand beside each of your decisions:") ?? "");
    const columns = [...this.sort.header.split(","), "who", "when"];
    const own = [...this.decided.values()].map((cells) => Object.fromEntries(columns.map((name, at) => [name, cells[at]])));
    // A new verdict replaces this person's earlier one, and one that has no name.
    const redone = new Set(own.map(this.sort.subjectOf));
    const earlier = this.earlier.filter((row) => !redone.has(this.sort.subjectOf(row)) || (row.who && row.who !== this.who));
    const header = [...new Set([...columns, ...Object.keys(earlier[0] ?? {})])];
    const lines = [header, ...[...earlier, ...own].map((row) => header.map((name) => csvCell(row[name] ?? "")))];
    const file = new Blob([`\ufeff${lines.join("\r\n")}\r\n`], { type: "text/csv" });
    const link = document.createElement("a");
    Object.assign(link, { href: URL.createObjectURL(file), download: this.sort.file }).click();
  }
}

function visit(card) {
  card?.element.focus({ preventScroll: true });
  card?.element.scrollIntoView({ block: "nearest" });
}

// As in the job's own CSV files: text that a spreadsheet would run gets an apostrophe.
function csvCell(text) {
  return `"${text.replace(/^('*[=+\-@\t\r])/, "'$1").replaceAll('"', '""')}"`;
}

const judging = document.getElementById("judging");
if (judging) new VerdictBar(JSON.parse(judging.textContent));
