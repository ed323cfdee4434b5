// Filters a sweep's runs in report.html, as ListedRun.fits does in the viewer.
(() => {
  const form = document.getElementById("sweep-filters");
  if (!form || isServed) return;
  const fields = [...form.querySelectorAll("[name]")];
  const runs = [...document.querySelectorAll("[data-aims]")];

  function filter() {
    const {q, verdict, fault, tool} = Object.fromEntries(fields.map((field) => [field.name, field.value]));
    const sought = q.toLowerCase().split(/\s+/);
    for (const run of runs) {
      const aims = JSON.parse(run.dataset.aims), has = (at, value) => !value || aims.some((aim) => aim[at] === value);
      const fits = (!verdict || verdict === run.dataset.verdict) && has(0, fault) && has(1, tool);
      run.hidden = !fits || !sought.every((word) => run.dataset.text.includes(word));
    }
    document.getElementById("sweep-count").textContent = `${runs.filter((run) => !run.hidden).length} of ${runs.length} runs`;
  }

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    changeAddress({run: "", step: "", ...Object.fromEntries(fields.map((field) => [field.name, field.value]))});
    filter();
  });
  document.addEventListener("address", () => {
    const words = address(), byFolder = runs.find((run) => run.dataset.folder === words.get("run"));
    if (byFolder) changeAddress({run: new URLSearchParams(byFolder.id).get("run")});
    for (const field of fields) field.value = words.get(field.name) ?? "";
    filter();
  });
})();
