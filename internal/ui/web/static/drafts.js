// What has been typed and chosen for open Asks. An Ask has one draft wherever it is shown, and that ends with the Ask.

const drafts = new Map();

export function dropDrafts(openAsks) {
  const open = new Set(openAsks.map((ask) => ask.id));
  for (const id of drafts.keys()) {
    if (!open.has(id)) drafts.delete(id);
  }
}

// draftOf returns the draft of a card's Asks. Its key tells the card from others while they come and go.
export function draftOf(asks) {
  return drafts.get(asks[0].id) ?? { key: asks[0].id, note: '' };
}

// keepDraft is called once the user has touched a card.
export function keepDraft(asks, draft) {
  for (const ask of asks) drafts.set(ask.id, draft);
}

// groupAsks puts together the Asks that one answer can serve. No Ask joins a
// card that has been touched, so an answer goes only to those that were in view.
export function groupAsks(asks) {
  const likeness = (ask) => (ask.fingerprint ? `${ask.fingerprint} ${ask.question}` : ask.id);
  return [...Map.groupBy(asks, (ask) => drafts.get(ask.id) ?? likeness(ask)).values()];
}
