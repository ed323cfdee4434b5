// Searches and filters the cases of report.html, by the rule in eval_filters.py.
addEventListener("DOMContentLoaded", () => {
  const form = document.querySelector("form.case-filters");
  if (form && isServed && address().has("page")) document.getElementById("cases").scrollIntoView();
  if (!form || isServed) return;
  const fields = [...form.querySelectorAll("[name]")];
  const counted = (some, all, noun) => `${some === all ? "" : `${some.toLocaleString("en")} of `}${all.toLocaleString("en")} ${noun}${all === 1 ? "" : "s"}`;
  const lacking = (element, wanted) => {
    if (!wanted.length) return wanted;
    const facts = element.facts ??= JSON.parse(element.dataset.facts);
    return wanted.filter(([name, value]) => !facts[name]?.some((own) => name === "q" ? own.toLowerCase().includes(value) : own === value));
  };

  function apply() {
    const wanted = fields.filter((field) => field.name !== "q" && field.value).map((field) => [field.name, field.value]);
    for (const word of form.elements.q.value.toLowerCase().split(/\s+/)) if (word) wanted.push(["q", word]);
    const cases = [...document.querySelectorAll(".case")];
    let shown = 0, all = 0;
    for (const each of cases) {
      const rest = lacking(each, wanted), trials = [...each.querySelectorAll(".trial")];
      for (const trial of trials) trial.hidden = lacking(trial, rest).length > 0;
      const count = trials.filter((trial) => !trial.hidden).length;
      each.hidden = !count && rest.length > 0;
      shown += count;
      all += trials.length;
    }
    const left = cases.filter((each) => !each.hidden).length;
    document.getElementById("found").textContent = `${left || !wanted.length ? "" : "Nothing matches: "}${counted(left, cases.length, "case")}, ${counted(shown, all, "trial")}`;
    form.querySelector(".clear").hidden = !wanted.length;
  }

  function follow() {
    const words = address();
    for (const field of fields) {
      const value = words.get(field.name) ?? "";
      // A value that this eval lacks still filters, and shows why nothing is left.
      if (field.options && ![...field.options].some((option) => option.value === value)) field.add(new Option(value, value));
      field.value = value;
    }
    apply();
    if (fields.some((field) => field.value) && !words.has("case")) document.getElementById("cases").scrollIntoView();
  }

  function change() {
    // What was open may be filtered out now, and an address that named it would bring it back.
    setPlace("");
    changeAddress(Object.fromEntries(fields.map((field) => [field.name, field.value])));
    apply();
  }

  form.addEventListener("input", change);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.querySelector(".clear").addEventListener("click", (event) => {
    event.preventDefault();
    event.stopPropagation();
    form.reset();
    change();
    form.elements.q.focus();
  });
  document.addEventListener("address", follow);
  reveal();
});
