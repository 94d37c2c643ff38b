const root = document.documentElement;
document.getElementById("theme").addEventListener("click", () => {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
});

for (const section of document.querySelectorAll(".checks")) {
  const chips = [...section.querySelectorAll(".chip")];
  const source = section.querySelector("select");
  const search = section.querySelector("input");
  const batches = [...section.querySelectorAll(".batch")];
  let texts;

  const filter = () => {
    texts ??= batches.map((batch) => [...batch.children].map((check) => check.textContent.toLowerCase()));
    const statuses = chips.filter((chip) => chip.ariaPressed === "true").map((chip) => chip.value);
    const words = search.value.toLowerCase().split(/\s+/);
    let shown = 0;
    batches.forEach((batch, b) => {
      const before = shown;
      [...batch.children].forEach((check, i) => {
        const fits = (!statuses.length || statuses.includes(check.dataset.status)) &&
          (!source.value || source.value === check.dataset.source) && words.every((word) => texts[b][i].includes(word));
        check.hidden = !fits;
        shown += fits;
      });
      batch.hidden = shown === before;
      batch.style.setProperty("--rows", shown - before);
    });
    section.querySelector(".shown").textContent = `${shown} shown`;
  };

  for (const chip of chips) {
    chip.addEventListener("click", () => {
      chip.ariaPressed = chip.ariaPressed !== "true";
      filter();
    });
  }
  source.addEventListener("change", filter);
  search.addEventListener("input", filter);

  // Each statement is in the page once, and is copied to a check on request.
  section.addEventListener("click", (event) => {
    const link = event.target.closest("a.sql");
    if (!link) return;
    event.preventDefault();
    const body = link.closest(".body");
    const open = body.querySelector(`pre[data-of="${link.hash}"]`);
    if (open) return open.remove();
    const copy = body.appendChild(document.createElement("pre"));
    copy.dataset.of = link.hash;
    copy.textContent = document.querySelector(link.hash).textContent;
  });
}

for (const section of document.querySelectorAll(".columns")) {
  section.querySelector("input").addEventListener("input", (event) => {
    const words = event.target.value.toLowerCase().split(/\s+/);
    for (const column of section.querySelectorAll(".cards > div")) {
      const title = column.querySelector(".title").textContent.toLowerCase();
      column.hidden = !words.every((word) => title.includes(word));
    }
  });
}
