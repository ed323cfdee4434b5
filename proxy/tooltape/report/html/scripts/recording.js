// Whether a cassette's free text is open is part of its address, and stays so from page to page.
document.querySelector("details.free")?.addEventListener("toggle", ({target}) => {
  changeAddress({text: target.open ? "1" : ""});
  for (const link of document.querySelectorAll(".pager a, .free p a")) {
    const url = new URL(link.href);
    target.open ? url.searchParams.set("text", "1") : url.searchParams.delete("text");
    link.href = url;
  }
});
