from docs.generate import PAGES, refreshed

for page in PAGES:
    text = page.read_text(encoding="utf-8")
    if (fresh := refreshed(text)) != text:
        page.write_text(fresh, encoding="utf-8")
        print(f"rewrote {page.name}")
