"use strict";

// Every page works without this script. It adds the keys, and saves without leaving the page.
// A reply never moves the focus, and never replaces a control: someone may be typing in it.
const NOTE_PAUSE = 800;
const NO_ANSWER = "The server did not answer. Try again.";
const RESCOPED = ["Saved for this pair only. Press a verdict for all.", "Saved for all. Press a verdict for this pair only."];
const next = document.getElementById("next");
const say = (text) => (document.getElementById("said").textContent = text);

// The server escapes all text in the HTML that it gives.
async function ask(address, body, keepalive = false) {
  const request = { method: body ? "POST" : "GET", body, keepalive, headers: { "X-Fragment": "1" } };
  const answer = await fetch(address, request).catch(() => null);
  const text = await answer?.text().catch(() => null);
  if (typeof text !== "string") throw new Error(NO_ANSWER);
  if (answer.ok) return text;
  throw new Error(answer.headers.get("Content-Type")?.startsWith("text/plain") ? text : NO_ANSWER);
}

function visit(element) {
  element?.focus({ preventScroll: true });
  element?.scrollIntoView({ block: "nearest" });
}

class Card {
  // Requests go one at a time, so that a quick undo follows the decision that it undoes.
  saved = Promise.resolve();
  waiting = [];
  failures = {};

  constructor(element) {
    this.element = element;
    this.form = element.querySelector(".decision");
    this.address = this.form.getAttribute("action");
    this.note = this.form.elements.note;
    this.outcome = this.form.querySelector(".outcome");
    this.said = this.outcome.textContent;
    this.sentNote = this.note.defaultValue;
    this.sentCopies = this.form.elements.copies?.checked;
    this.verdict = this.form.querySelector("[aria-pressed=true]")?.value;
    // A double click is one press.
    this.form.addEventListener("click", (event) => {
      if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
    });
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      const { name, value } = event.submitter;
      if (name === "undo") this.undo();
      else if (name === "verdict") this.decide(value);
    });
    this.note.addEventListener("input", () => {
      clearTimeout(this.pause);
      this.pause = setTimeout(() => this.saveNote(), NOTE_PAUSE);
      this.show();
    });
    this.note.addEventListener("blur", () => this.saveNote());
    this.form.elements.copies?.addEventListener("change", () => this.show());
  }

  // As it will be once the waiting requests are answered.
  get expected() {
    const last = this.waiting.findLast((fields) => fields.verdict || fields.undo);
    return last ? last.verdict : this.verdict;
  }

  get isBusy() {
    return this.waiting.length > 0 || (this.note.value !== this.sentNote && !this.failures.note);
  }

  get failure() {
    return this.failures.verdict ?? this.failures.note;
  }

  // Whether the box was changed after the verdict, which then does not cover what the box says.
  get isRescoped() {
    return Boolean(this.expected) && this.form.elements.copies?.checked !== this.sentCopies;
  }

  decide(verdict) {
    if (this.isRescoped && (verdict === this.expected || !this.sentCopies)) this.undo();
    this.sentCopies = this.form.elements.copies?.checked;
    decided.delete(this);
    decided.add(this);
    this.send({ verdict });
  }

  undo() {
    decided.delete(this);
    if (this.form.elements.undo === document.activeElement) this.element.focus({ preventScroll: true });
    this.send({ undo: "1" });
  }

  saveNote() {
    if (this.note.value !== this.sentNote) this.send({});
  }

  // Only a changed note is sent, so that a stale page erases none.
  body(fields) {
    const body = new URLSearchParams([...new FormData(this.form), ...Object.entries(fields)]);
    if (this.note.value === this.sentNote) body.delete("note");
    return body;
  }

  send(fields) {
    const body = this.body(fields);
    this.sentNote = this.note.value;
    this.waiting.push(fields);
    this.saved = this.saved.then(() => this.post(body));
    this.show();
  }

  async post(body) {
    const parts = [body.has("note") && "note", (body.has("verdict") || body.has("undo")) && "verdict"].filter(Boolean);
    try {
      const covered = this.update(await ask(this.address, body, true));
      parts.forEach((part) => delete this.failures[part]);
      cards.filter((other) => other !== this && covered.includes(other.element.dataset.number)).forEach((other) => other.refresh());
    } catch (error) {
      parts.forEach((part) => (this.failures[part] = error.message));
      if (body.has("note")) this.sentNote = null;
    }
    this.waiting.shift();
    this.show();
    say(`${this.element.ariaLabel}: ${this.outcome.textContent}`);
  }

  // Another card's decision has covered this one.
  refresh() {
    const query = this.body({});
    query.delete("note");
    this.saved = this.saved
      .then(() => ask(`${this.address}?${query}`))
      .then((html) => this.update(html, true))
      .catch(() => (this.said = "Changed with a copy. Reload to see it."))
      .then(() => this.show());
  }

  update(html, withNote = false) {
    const fresh = new DOMParser().parseFromString(html, "text/html").forms[0];
    this.form.querySelector(".known").replaceWith(fresh.querySelector(".known"));
    this.verdict = fresh.querySelector("[aria-pressed=true]")?.value;
    this.said = fresh.querySelector(".outcome").textContent;
    if (withNote && this.note.value === this.sentNote && this.note !== document.activeElement) {
      this.note.value = this.sentNote = fresh.elements.note.value;
    }
    return fresh.dataset.covered?.split(" ") ?? [];
  }

  show() {
    for (const button of this.form.querySelectorAll("[name=verdict]")) {
      button.ariaPressed = button.value === this.verdict;
    }
    this.form.elements.undo.disabled = !this.expected;
    const failed = this.failure && !this.waiting.length;
    this.outcome.textContent = failed ? `Not saved. ${this.failure}` : this.isBusy ? "Saving…" : this.isRescoped ? RESCOPED[+this.sentCopies] : this.said;
    this.element.classList.toggle("unsaved", Boolean(failed));
    const unsaved = document.querySelectorAll(".work.unsaved").length;
    warning.hidden = !unsaved;
    warning.querySelector("b").textContent = `${unsaved} ${unsaved === 1 ? "card is" : "cards are"} not saved.`;
  }
}

const warning = document.getElementById("unsaved");
const cards = [...document.querySelectorAll(".work")].map((element) => new Card(element));
const decided = new Set();
const isBusy = () => cards.some((card) => card.isBusy);
const firstUnsaved = () => cards.find((card) => card.failure)?.element;

function press(event) {
  if (event.isComposing) return;
  const card = cards.find((each) => each.element.contains(event.target));
  if (card && event.target === card.note && ["Enter", "Escape"].includes(event.key)) {
    event.preventDefault();
    return visit(card.element);
  }
  const typing = event.target.matches("input:not([type=checkbox]), select, textarea");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  if (!card && event.target !== next) return key === "j" && visit(cards[0].element);
  const place = card ? cards.indexOf(card) : cards.length;
  const choices = card?.form.querySelectorAll("[name=verdict][aria-keyshortcuts]") ?? [];
  const choice = [...choices].find((button) => button.ariaKeyShortcuts === key);
  if (event.repeat && (choice || key === "u")) return;
  if (choice) card.decide(choice.value);
  if (choice || key === "j") visit(cards[place + 1]?.element ?? next);
  else if (key === "k") visit(cards[place - 1]?.element);
  else if (key === "t") card?.note.focus();
  else if (key === "u") {
    const target = card?.expected ? card : [...decided].at(-1);
    target?.undo();
    visit(target?.element);
  } else return;
  event.preventDefault();
}

// The page is left only when all is saved.
async function leave(event, go) {
  if (!isBusy()) return;
  event.preventDefault();
  while (isBusy()) {
    cards.forEach((card) => card.isBusy && card.saveNote());
    await Promise.all(cards.map((card) => card.saved));
  }
  if (!firstUnsaved()) go();
}

if (cards.length) {
  if (!document.querySelector("[type=search]") && document.activeElement === document.body) visit(cards[0].element);
  addEventListener("keydown", press);
  warning.querySelector("button").addEventListener("click", () => visit(firstUnsaved()));
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href]");
    if (link && !event.ctrlKey && !event.metaKey && !event.shiftKey) leave(event, () => link.click());
  });
  addEventListener("submit", (event) => {
    if (!event.defaultPrevented) leave(event, () => event.target.requestSubmit(event.submitter));
  });
  addEventListener("beforeunload", (event) => {
    cards.forEach((card) => card.isBusy && card.saveNote());
    if (isBusy() || firstUnsaved()) event.preventDefault();
  });
}

// A form that loads a new page is sent once, however slow the reply.
let isSent = false;
addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.method !== "post") return;
  if (isSent) event.preventDefault();
  isSent = true;
  setTimeout(() => (isSent = false), 10_000);
});
addEventListener("pageshow", () => (isSent = false));

for (const part of document.querySelectorAll("[data-fetch]")) {
  part.textContent = "Searching the bank…";
  ask(part.dataset.fetch).then(
    (html) => (part.innerHTML = html),
    (error) => (part.textContent = error.message),
  );
}

const draft = document.getElementById("draft");
let checks = 0;
async function check() {
  const answer = document.getElementById("answer");
  const mine = ++checks;
  if (!draft.text.value.trim()) return answer.replaceChildren();
  answer.ariaBusy = true;
  try {
    const html = await ask("/draft", new URLSearchParams(new FormData(draft)));
    if (mine === checks) answer.innerHTML = html;
  } catch (error) {
    if (mine === checks) answer.textContent = error.message;
  }
  answer.ariaBusy = mine !== checks;
  say((answer.querySelector("h2") ?? answer).textContent);
}
draft?.addEventListener("submit", (event) => (event.preventDefault(), check()));
draft?.addEventListener("input", (event) => event.inputType === "insertFromPaste" && check());

document.getElementById("link")?.select();
document.getElementById("print")?.addEventListener("click", () => print());
