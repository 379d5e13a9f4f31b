// Search the rows. A number matches with or without the marks between its thousands.

const ungrouped = (text) => text.replace(/(\d)[,' \u00a0\u202f](?=\d{3}(?!\d))/g, "$1");

function matching(some, query) {
  const wanted = query.trim().toLowerCase();
  if (!wanted) return some;
  const plain = /^\d{1,3}(\.\d{3})+$/.test(wanted) ? wanted.replaceAll(".", "") : ungrouped(wanted);
  const has = (text) => text.includes(wanted) || ungrouped(text).includes(plain);
  return some.filter(({ row, why, line }) => {
    row.searched ??= [row.label, ...columns.map((_, column) => textOf(row, column))].join("\n").toLowerCase();
    return has(row.searched) || has(`${line?.kind ?? ""}\n${why}`.toLowerCase());
  });
}
