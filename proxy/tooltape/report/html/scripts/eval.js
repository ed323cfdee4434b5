// Searches and filters the cases of report.html, by the rule in eval_filters.py.
addEventListener("DOMContentLoaded", () => {
  const form = document.querySelector("form.case-filters");
  if (form && isServed && address().has("page")) document.getElementById("cases").scrollIntoView();
  if (!form || isServed) return;
  const counted = (some, all, noun) => `${some === all ? "" : `${some.toLocaleString("en")} of `}${all.toLocaleString("en")} ${noun}${all === 1 ? "" : "s"}`;
  const lacking = (element, wanted) => {
    if (!wanted.length) return wanted;
    const facts = element.facts ??= JSON.parse(element.dataset.facts);
    return wanted.filter(([name, value]) => !facts[name]?.some((own) => name === "q" ? own.toLowerCase().includes(value) : own === value));
  };

  keepFilters(form, ({q, ...chosen}) => {
    const wanted = Object.entries(chosen).filter(([, value]) => value);
    for (const word of q.toLowerCase().split(/\s+/)) if (word) wanted.push(["q", word]);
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
  });

  form.querySelector(".clear").addEventListener("click", (event) => {
    event.preventDefault();
    event.stopPropagation();
    form.reset();
    form.dispatchEvent(new Event("input"));
    form.elements.q.focus();
  });
  reveal();
});
