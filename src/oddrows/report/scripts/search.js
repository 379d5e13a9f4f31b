// Search the rows. A number matches with or without the marks between its thousands.

const ungrouped = (text) => text.replace(/(\d)[,' \u00a0\u202f](?=\d{3}(?!\d))/g, "$1");

// The function that says whether a text has what is searched for.
function searchTest(query) {
  const wanted = query.trim().toLowerCase();
  const plain = /^\d{1,3}(\.\d{3})+$/.test(wanted) ? wanted.replaceAll(".", "") : ungrouped(wanted);
  return (text) => text.toLowerCase().includes(wanted) || ungrouped(text.toLowerCase()).includes(plain);
}

const ROW_WORD = /^\s*(row|#)\s*(?=\d[\d,.' \u00a0\u202f]*$)/i;

// The function that says whether the query is a finding's row number or its cell's address.
function namingTest(query) {
  const wanted = query.replace(ROW_WORD, "").trim().toLowerCase();
  const label = ungrouped(wanted.replace(/\.(?=\d{3}(?!\d))/g, ""));
  return ({ row, line }) => {
    const address = line?.cell?.toLowerCase();
    return String(row.label) === label || address === wanted || Boolean(address?.endsWith(`!${wanted}`));
  };
}

function matching(some, query) {
  if (!query.trim()) return some;
  const [has, isNamed] = [searchTest(query), namingTest(query)];
  // A cell may hold "#12" or "Row 12" itself.
  const [isWanted, isForRow] = [(text) => text?.toLowerCase() === query.trim().toLowerCase(), ROW_WORD.test(query)];
  return some.filter((finding) => {
    const { row, why, line } = finding;
    row.texts ??= columns.map((_, column) => textOf(row, column));
    if (isForRow) return isNamed(finding) || row.texts.some(isWanted);
    row.searched ??= row.texts.join("\n");
    return isNamed(finding) || has(row.searched) || has([line?.kind, line?.cell, why].join("\n"));
  });
}
