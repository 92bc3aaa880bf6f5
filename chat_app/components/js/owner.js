// Whose page this is. What one user has typed is wiped before another could see it.

// Reflex sends this key's value with every connection, and the server refuses a page of another user (state/access.py).
const OWNER = "threadfold:user";
const SIGNED_OUT = "threadfold:signed-out";
const PERSONAL = /^threadfold:(?!theme|lang)/;
const TYPED = /^threadfold:(draft|form|outbox)/;

const currentUser = () => globalThis.document?.cookie.match(/(?:^|; )threadfold_user=(\w+)/)?.[1];
export const owner = currentUser();
export let isLeaving = false;

function forget(storage, keys) {
  for (const key of Object.keys(storage)) if (keys.test(key)) storage.removeItem(key);
}

/** Drafts are in each tab's own storage, so a sign-out leaves its time where all tabs can see it, even those asleep. */
function missedSignOut() {
  const last = localStorage.getItem(SIGNED_OUT);
  return Boolean(last) && last !== sessionStorage.getItem(SIGNED_OUT);
}

/** For the page's own departures, which ask no "Leave site?". */
export function leave(go) {
  if (isLeaving) return;
  isLeaving = true;
  go();
}

export function startAfresh() {
  forget(sessionStorage, TYPED);
  leave(() => location.reload());
}

export function signOutEverywhere() {
  isLeaving = true;
  forget(sessionStorage, TYPED);
  localStorage.setItem(SIGNED_OUT, Date.now());
}

if (globalThis.document) {
  for (const storage of owner ? [sessionStorage, localStorage] : []) {
    if ((storage.getItem(OWNER) || owner) !== owner) forget(storage, PERSONAL);
    storage.setItem(OWNER, owner);
  }
  if (missedSignOut()) {
    forget(sessionStorage, TYPED);
    sessionStorage.setItem(SIGNED_OUT, localStorage.getItem(SIGNED_OUT));
  }
  const check = () => (missedSignOut() || (currentUser() ?? owner) !== owner) && startAfresh();
  addEventListener("storage", check);
  addEventListener("pageshow", () => {
    isLeaving = false;
    check();
  });
}
