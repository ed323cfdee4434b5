// A long text scrolls in its box, which must not hide what is marked in it.
const showMarks = (within) => {
  for (const box of within.querySelectorAll("pre:has(mark)")) {
    if (box.scrollTop || !box.checkVisibility?.()) continue;
    const below = box.querySelector("mark").getBoundingClientRect().top - box.getBoundingClientRect().top;
    if (below > box.clientHeight - 30) box.scrollTop = below - box.clientHeight / 2;
  }
};
addEventListener("load", () => showMarks(document));
document.addEventListener("toggle", ({target}) => target.open && showMarks(target), true);

// Search within a trial of report.html. The viewer searches on the server.
{
  const markIn = (within, pattern) => {
    const walker = document.createTreeWalker(within, NodeFilter.SHOW_TEXT), nodes = [];
    while (walker.nextNode()) nodes.push(walker.currentNode);
    for (const node of nodes) {
      if (node.parentElement.matches(".cut")) continue;
      for (const match of [...node.data.matchAll(pattern)].slice(0, 200).reverse()) {
        const found = node.splitText(match.index), mark = document.createElement("mark");
        found.splitText(match[0].length);
        mark.className = "found";
        found.replaceWith(mark);
        mark.append(found);
      }
    }
  };

  const search = (input) => {
    const story = input.closest(".story"), note = input.parentElement.nextElementSibling;
    for (const mark of story.querySelectorAll(".found")) mark.replaceWith(...mark.childNodes);
    story.normalize();
    note.replaceChildren();
    if (!input.value) return;
    const pattern = new RegExp(input.value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi");
    for (const text of story.querySelectorAll("pre, .call b")) markIn(text, pattern);
    const steps = [...story.querySelectorAll(".step:has(.found)")];
    for (const each of story.querySelectorAll("details:has(.found)")) each.open = true;
    showMarks(story);
    note.append(`Found in ${steps.length} step${steps.length === 1 ? "" : "s"} `);
    for (const step of steps) {
      const link = document.createElement("a");
      link.href = `#${step.id}&${spelled([["find", input.value]])}`;
      link.textContent = `#${new URLSearchParams(step.id).get("step")}`;
      note.append(link, " ");
    }
    if (story.querySelector(".cut") || story.querySelector(".gap code")) {
      note.append("· This file leaves some text out; tooltape view searches it all.");
    }
  };

  document.addEventListener("input", ({target}) => {
    if (!target.matches(".story [data-find]")) return;
    const trial = target.closest("[id*='=']");
    if (trial && !trial.contains(addressed())) setPlace(trial.id);
    changeAddress({find: target.value});
    search(target);
  });

  document.addEventListener("address", () => {
    const place = addressed(), wanted = address().get("find") ?? "";
    const input = (place?.closest(".story") ?? place)?.querySelector(".story [data-find]");
    if (!input || input.value === wanted) return;
    input.value = wanted;
    search(input);
  });
}
