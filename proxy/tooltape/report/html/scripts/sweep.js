// Filters a sweep's runs in report.html, as ListedRun.fits does in the viewer.
(() => {
  const form = document.getElementById("sweep-filters");
  if (!form || isServed) return;
  const runs = [...document.querySelectorAll("[data-aims]")];

  document.addEventListener("address", () => {
    const name = address().get("run"), byFolder = runs.find((run) => run.dataset.folder === name);
    if (byFolder) changeAddress({run: new URLSearchParams(byFolder.id).get("run")});
  });
  keepFilters(form, ({q, verdict, fault, tool}) => {
    const sought = q.toLowerCase().split(/\s+/);
    for (const run of runs) {
      const aims = JSON.parse(run.dataset.aims), has = (at, value) => !value || aims.some((aim) => aim[at] === value);
      const fits = (!verdict || verdict === run.dataset.verdict) && has(0, fault) && has(1, tool);
      run.hidden = !fits || !sought.every((word) => run.dataset.text.includes(word));
    }
    document.getElementById("sweep-count").textContent = `${runs.filter((run) => !run.hidden).length} of ${runs.length} runs`;
  });
})();
