// Search the rows. A number matches with or without the marks between its thousands.

const ungrouped = (text) => text.replace(/(\d)[,' \u00a0\u202f](?=\d{3}(?!\d))/g, "$1");

// The function that says whether a text has what is searched for.
function searchTest(query) {
  const wanted = query.trim().toLowerCase();
  const plain = /^\d{1,3}(\.\d{3})+$/.test(wanted) ? wanted.replaceAll(".", "") : ungrouped(wanted);
  return (text) => text.toLowerCase().includes(wanted) || ungrouped(text.toLowerCase()).includes(plain);
}

function matching(some, query) {
  if (!query.trim()) return some;
  const has = searchTest(query);
  return some.filter(({ row, why, line }) => {
    row.searched ??= [row.label, ...columns.map((_, column) => textOf(row, column))].join("\n");
    return has(row.searched) || has(`${line?.kind ?? ""}\n${why}`);
  });
}
