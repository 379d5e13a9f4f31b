// What the reader has chosen, kept through Back and a reload for as long as the tab is open.
// Controls are always drawn from it, and the key differs for the report of another run.

const MEMORY_KEY = `oddrows ${document.body.dataset.run}`;
const view = { pair: content.pair };
try {
  Object.assign(view, JSON.parse(sessionStorage.getItem(MEMORY_KEY)));
} catch {
  // A browser may refuse storage to a local file. The page then starts afresh.
}

function remember() {
  try {
    sessionStorage.setItem(MEMORY_KEY, JSON.stringify(view));
  } catch {
    // As above.
  }
}
