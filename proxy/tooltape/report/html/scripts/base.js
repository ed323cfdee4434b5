"use strict";
// What every page does: keep its address, open what that names, copy, and follow a running job.
// links.py explains addresses. No script here turns recorded text into markup.
const PLACE = ["case", "trial", "run", "step"];
const isServed = document.body.hasAttribute("data-served");

function address() {
  const words = new URLSearchParams(isServed ? location.search : "");
  for (const [name, value] of new URLSearchParams(location.hash.slice(1))) words.set(name, value);
  return words;
}

const spelled = (pairs) => pairs.map((pair) => pair.map(encodeURIComponent).join("=")).join("&");

// An empty value takes its word out.
function changeAddress(changes) {
  const words = address();
  for (const [name, value] of Object.entries(changes)) value ? words.set(name, value) : words.delete(name);
  const text = spelled([...words]);
  history.replaceState(null, "", location.pathname + (text && (isServed ? "?" : "#") + text));
}

function setPlace(id) {
  const words = new URLSearchParams(id);
  changeAddress(Object.fromEntries(PLACE.map((name) => [name, words.get(name)])));
}

// The innermost element that the address names.
function addressed(words = address()) {
  const pairs = PLACE.filter((name) => words.has(name)).map((name) => [name, words.get(name)]);
  for (; pairs.length; pairs.pop()) {
    const found = document.getElementById(spelled(pairs));
    if (found) return found;
  }
  return null;
}

function reveal() {
  document.dispatchEvent(new Event("address"));
  document.querySelector(".addressed")?.classList.remove("addressed");
  const target = addressed();
  if (!target) return;
  for (let around = target; around; around = around.parentElement) {
    around.hidden = false;
    if (around.tagName === "DETAILS") around.open = true;
  }
  if (target.tagName !== "DETAILS") return;  // a whole page, which opens at its top
  target.classList.add("addressed");
  target.scrollIntoView();
  target.querySelector("summary").focus({preventScroll: true});
}

// In report.html, a form's filters live in the address, and `apply` hides what they leave out.
function keepFilters(form, apply) {
  const fields = [...form.querySelectorAll("[name]")];
  const values = () => Object.fromEntries(fields.map((field) => [field.name, field.value]));
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    // What was open may be filtered out now, and an address that named it would bring it back.
    setPlace("");
    changeAddress(values());
    apply(values());
  });
  document.addEventListener("address", () => {
    const words = address();
    for (const field of fields) {
      const value = words.get(field.name) ?? "";
      // A value that the page lacks still filters, and shows why nothing is left.
      if (field.options && ![...field.options].some((option) => option.value === value)) field.add(new Option(value, value));
      field.value = value;
    }
    apply(values());
    if (fields.some((field) => field.value) && !addressed()) form.previousElementSibling.scrollIntoView();
  });
}

async function copy(button) {
  const code = button.previousElementSibling;
  getSelection().selectAllChildren(code);
  const isCopied = await navigator.clipboard?.writeText(code.textContent).then(() => true, () => false);
  button.textContent = document.getElementById("said").textContent = isCopied ? "Copied" : "Selected";
  setTimeout(() => { button.textContent = "Copy"; }, 1500);
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-copy]"), link = event.target.closest("a[href^='#']");
  const folded = event.target.closest("summary")?.parentElement;
  if (button) copy(button);
  else if (link?.hash === location.hash) reveal();  // no hashchange comes
  else if (!event.target.closest("a") && folded?.id.includes("=")) {
    setPlace(folded.open ? folded.parentElement.closest("[id*='=']")?.id ?? "" : folded.id);
  }
});

// A page with `data-running` is fetched again until that is gone. What is open or in use stays.
async function follow() {
  if (!document.querySelector("[data-running]")) return;
  const answer = document.hidden ? null : await fetch(location.href).catch(() => null);
  const isInUse = () => document.activeElement.matches("input, select") || !getSelection().isCollapsed;
  if (answer?.ok) {
    const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
    const main = document.querySelector("main"), next = fresh.querySelector("main");
    if (!isInUse() && next.textContent !== main.textContent) {
      const controls = (within) => [...within.querySelectorAll("a, button, summary")];
      const focused = document.activeElement;
      for (const old of main.querySelectorAll("details[id]")) fresh.getElementById(old.id)?.toggleAttribute("open", old.open);
      const isSame = (each) => each.getAttribute("href") === focused.getAttribute("href") && each.closest("[id]")?.id === focused.closest("[id]")?.id;
      const twin = main.contains(focused) && controls(next).find(isSame);
      main.replaceWith(next);
      document.title = fresh.title;
      if (twin) twin.focus({preventScroll: true});
    }
  }
  setTimeout(follow, 1500);
}

addEventListener("hashchange", reveal);
addEventListener("DOMContentLoaded", () => {
  // A link that was copied from report.html works here too.
  if (isServed && location.hash.includes("=")) return location.replace(`?${spelled([...address()])}`);
  reveal();
  if (isServed) setTimeout(follow, 1500);
});
