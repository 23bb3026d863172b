// The current labels as CSV, quoted as tables/write.py quotes them.

const FORMULA = /^[\t\r]|^\s*[-+=@\uff0d\uff0b\uff1d\uff20]./s;

function csvField(text) {
  if (FORMULA.test(text) && !/^[-+][\d.,]+%?$/.test(text)) text = `'${text}`;
  return /["\r\n\t;,]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function labelsCsv(state) {
  const { names, nameHeader } = state.data;
  const rows = state.rowsOfNames();
  const lines = names.map((name, i) => `${csvField(name)},${state.clusters.labels[rows[i]] ?? ""}`);
  // Excel reads UTF-8 only after a byte order mark.
  return `\ufeff${csvField(nameHeader)},cluster\n${lines.join("\n")}\n`;
}

function downloadLabels(state) {
  const href = URL.createObjectURL(new Blob([labelsCsv(state)], { type: "text/csv" }));
  const stem = document.title.replace(/(\.[a-z]+){1,2}$/i, "").slice(0, 60);
  html("a", { href, download: `${stem}-${state.clusters.used.length}-clusters.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
