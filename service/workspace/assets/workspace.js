"use strict";
// Saves marks and exclusions in place, and keeps a screen up to date. Without it, forms post and pages reload.
(() => {
  const SOON_MS = 700;
  const LATER_MS = 10000;
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];

  // Marks. A student can have several forms on the page, and they share one state.

  const states = new Map(); // by author: {text, override, note, refused, theirs}
  const formsOf = (author) => all(".mark-form").filter((form) => form.elements.author.value === author);
  const isEdited = (form) => form.elements.mark.value.trim() !== form.elements.shown.value;
  let saving = Promise.resolve();
  let unsaved = 0;
  let isSwapping = false;

  function showState(form) {
    const state = states.get(form.elements.author.value);
    if (!state) return;
    const { mark, insist } = form.elements;
    if (state.refused && !isEdited(form)) mark.value = state.text;
    mark.setAttribute("aria-invalid", Boolean(state.refused));
    insist.hidden = !state.theirs;
    say(form, state.note, state.refused);
  }

  function say(form, text, refused) {
    const output = form.querySelector("output");
    output.textContent = text;
    output.classList.toggle("refused", Boolean(refused));
  }

  function setState(author, state) {
    states.set(author, state);
    formsOf(author).forEach(showState);
  }

  function setStored(form, stored, replacedText) {
    const { mark, shown, was, override } = form.elements;
    if (!isEdited(form) || mark.value.trim() === replacedText) mark.value = stored.mark;
    [shown.value, was.value, override.checked] = [stored.mark, stored.was, Boolean(stored.override)];
  }

  // One after another, so that the last mark typed is the one that stands.
  function inTurn(form, prepare, done) {
    unsaved += 1;
    saving = saving.then(async () => {
      const body = new URLSearchParams(new FormData(form));
      prepare(body);
      let answer;
      try {
        const reply = await fetch(form.action, { method: "POST", body, headers: { Accept: "application/json" } });
        answer = { ok: reply.ok, ...(await reply.json()) };
      } catch {
        answer = { ok: false, detail: "Not saved: Peerlens cannot be reached.", fix: "Try again." };
      }
      unsaved -= 1;
      done(answer, `${answer.detail} ${answer.fix}`);
      follow();
    });
  }

  function saveMark(form, was) {
    const author = form.elements.author.value;
    const text = form.elements.mark.value.trim();
    const override = form.elements.override.checked;
    const state = states.get(author);
    if (state?.isPending && state.text === text && state.override === override) return;
    setState(author, { text, override, note: "Saving", isPending: true });
    const prepare = (body) => {
      body.set("mark", text);
      override ? body.set("override", "on") : body.delete("override");
      if (was !== undefined) body.set("was", was);
    };
    inTurn(form, prepare, (answer, note) => {
      if (!answer.ok) return setState(author, { text, note, refused: true, theirs: answer.theirs });
      stored.set(author, answer);
      formsOf(author).forEach((each) => setStored(each, answer, text));
      const isBonus = Number(answer.mark) > Number(form.elements.scale.value.split(":")[1]);
      setState(author, { text, note: !text ? "Removed" : isBonus ? "Saved, as a bonus above full marks" : "Saved" });
    });
  }

  const stored = new Map(); // by author: marks saved since the page was last fetched

  function resume(form) {
    const latest = stored.get(form.elements.author.value);
    if (latest) setStored(form, latest);
    showState(form);
  }

  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (form.matches(".mark-form")) {
      event.preventDefault();
      if (isEdited(form)) saveMark(form);
    } else if (form.matches(".exclusion")) {
      event.preventDefault();
      say(form, " Saving");
      inTurn(form, () => {}, (answer, note) => say(form, answer.ok ? " Saved" : ` ${note}`, !answer.ok));
    } else if (event.submitter?.matches("[data-downloads]")) {
      setTimeout(() => forgetEdits(form), 0);
      eagerUntil = Date.now() + 10000;
      follow();
    }
  });

  document.addEventListener("focusout", ({ target }) => {
    if (isSwapping || !target.matches?.(".mark-form [name=mark]")) return;
    const author = target.form.elements.author.value;
    const state = states.get(author);
    if (state?.refused && state.text === target.value.trim()) return;
    if (isEdited(target.form)) saveMark(target.form);
    else if (state?.refused) setState(author, { note: "" });
  });

  document.addEventListener("click", ({ target }) => {
    if (target.matches(".mark-form [name=insist]")) {
      saveMark(target.form, states.get(target.form.elements.author.value).theirs.was);
      target.form.elements.mark.focus();
    }
  });

  document.addEventListener("peerlens:details", ({ target }) => all(".mark-form", target).forEach(resume));

  // A mark must be stored before the next screen asks for the grades.
  document.addEventListener("click", (event) => {
    const link = event.target.closest("nav.steps a, .toolbar a");
    if (!link || !unsaved || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    saving.then(() => location.assign(link.href));
  });
  addEventListener("beforeunload", (event) => {
    if (unsaved || all(".mark-form").some(isEdited)) event.preventDefault();
  });

  // Other forms.

  const edited = new Set();
  const forgetEdits = (form) => edited.delete(form);

  function disable(form, reason) {
    for (const button of all("button:not(:disabled)", form)) {
      button.disabled = true;
      button.title = reason;
    }
  }

  document.addEventListener("input", ({ target }) => {
    const form = target.form;
    if (!form) return;
    if (form.matches(".mark-form")) {
      if (target.name === "override" && form.elements.mark.value.trim()) saveMark(form);
      return;
    }
    edited.add(form);
    const outdated = document.getElementById(form.dataset.outdates);
    if (outdated) disable(outdated, "Update the preview first.");
    if (!target.closest(".target")) all("[data-if-changed]", form).forEach((each) => (each.textContent = each.dataset.ifChanged));
  });

  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      const zone = event.target.closest?.(".drop") ?? document.querySelector(".drop");
      if (!zone || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      all(".drop").forEach((each) => each.classList.toggle("over", each === zone && type === "dragover"));
      if (type !== "drop" || !event.dataTransfer.files.length) return;
      const first = new DataTransfer();
      first.items.add(event.dataTransfer.files[0]);
      const input = zone.querySelector("input");
      input.files = first.files;
      edited.add(input.form);
      input.form.querySelector("button").focus();
    });
  }

  // Following the server.

  let timer;
  let isAsking = false;
  let isPointerDown = false;
  let eagerUntil = 0;
  addEventListener("pointerdown", () => (isPointerDown = true));
  for (const type of ["pointerup", "pointercancel", "blur"]) addEventListener(type, () => (isPointerDown = false));

  function isBusy() {
    const form = document.activeElement?.closest(".mark-form");
    const state = form && states.get(form.elements.author.value);
    const isTyping = form && isEdited(form) && !(state?.refused && state.text === form.elements.mark.value.trim());
    return unsaved || isPointerDown || edited.size || isTyping;
  }

  // Enough to find the same control in the next version of the page.
  function describe(element) {
    const place = element.closest("details[id], section[id], form[id]")?.id;
    const author = element.form?.elements.author?.value ?? element.closest("tr")?.cells[0].textContent;
    return JSON.stringify([place, author, element.tagName, element.name, element.matches("input") || element.textContent]);
  }

  function swap(fetched) {
    const main = fetched.querySelector("main");
    const focused = document.activeElement;
    const wanted = focused?.closest("main") && focused.tagName !== "MAIN" && describe(focused);
    const top = focused?.getBoundingClientRect().top;
    const isInView = top > 0 && top < innerHeight;
    const selection = [focused?.selectionStart, focused?.selectionEnd];
    const scrolled = scrollY;
    for (const details of all("main details[id]")) {
      fetched.getElementById(details.id)?.toggleAttribute("open", details.open);
    }
    isSwapping = true;
    stored.clear();
    // The list to read stays as it is while someone works down it.
    const [reading, next] = [document, main].map((root) => root.querySelector("#reading > .readings"));
    const isInUse = reading && all(".mark-form", reading).some((form) => states.has(form.elements.author.value) || form.contains(focused));
    if (isInUse) next ? next.replaceWith(reading) : main.querySelector(".corrections")?.before(reading);
    document.querySelector(".masthead").replaceWith(fetched.querySelector(".masthead"));
    replaceMain(main);
    all(".mark-form").forEach(showState);
    scrollTo(scrollX, scrolled);
    const again = wanted && all("main :is(a, button, input, select, summary)").find((each) => each.name === focused.name && describe(each) === wanted);
    if (again) {
      again.focus({ preventScroll: true });
      if (Number.isInteger(selection[0])) again.setSelectionRange(...selection);
      if (isInView) scrollBy(0, again.getBoundingClientRect().top - top);
    }
    isSwapping = false;
  }

  function tell(text) {
    const line = document.getElementById("progress");
    if (line && line.textContent !== text) line.textContent = text;
  }

  // Returns whether to ask again soon.
  async function ask(marker) {
    const reply = await fetch(marker.dataset.follow, { headers: { Accept: "application/json" } });
    const state = await reply.json();
    if (!reply.ok) {
      tell(`${state.detail} ${state.fix}`);
      return false;
    }
    all("[data-sending]").forEach((each) => (each.textContent = state.sending ?? "done"));
    if (state.progress) {
      tell(`Making the report: ${state.progress}`);
      if (state.replaces) all("[data-needs-current]").forEach((form) => disable(form, "A newer report is being made."));
      return true;
    }
    if (state.version === marker.dataset.version) {
      tell("");
      return state.soon;
    }
    if (isBusy()) {
      tell(edited.size ? "There is newer information. Reload the page to see it." : "");
      return !edited.size;
    }
    const savesBefore = saving;
    const page = await fetch(location.href);
    const fetched = new DOMParser().parseFromString(await page.text(), "text/html");
    if (!page.ok || isBusy() || saving !== savesBefore) return page.ok;
    swap(fetched);
    tell("Up to date");
    return true;
  }

  async function follow() {
    const marker = document.querySelector("[data-follow]");
    eagerUntil = Math.max(eagerUntil, Date.now() + SOON_MS);
    if (!marker || isAsking) return;
    clearTimeout(timer);
    isAsking = true;
    const since = eagerUntil;
    let soon = false;
    try {
      soon = await ask(marker);
    } catch {
      tell("Peerlens cannot be reached.");
    }
    isAsking = false;
    soon ||= eagerUntil > since || eagerUntil > Date.now() + SOON_MS;
    timer = setTimeout(() => document.hidden || follow(), soon ? SOON_MS : LATER_MS);
  }

  document.addEventListener("DOMContentLoaded", follow);
  document.addEventListener("visibilitychange", () => document.hidden || follow());
})();
