import { useContext, useEffect, useState } from "react";
import { useLocation } from "react-router";
import { EventLoopContext } from "$/utils/context-registry";
import { useEveryValue } from "./vars.js";

const OWNER = "threadfold:user";
const PERSONAL = /^threadfold:(?!theme|lang)/;
const BASE = import.meta.env.BASE_URL;

const currentUser = () => globalThis.document?.cookie.match(/(?:^|; )threadfold_user=(\w+)/)?.[1];

function forget(storage, keys) {
  for (const key of Object.keys(storage)) if (keys.test(key)) storage.removeItem(key);
}

function eachStorage(action) {
  for (const name of ["sessionStorage", "localStorage"]) {
    try {
      action(window[name]);
    } catch {} // blocked storage holds nothing
  }
}

// This runs before anything is rendered, so no draft or unsent message of the last user is ever read.
const user = currentUser();
if (user) {
  eachStorage((storage) => {
    if ((storage.getItem(OWNER) ?? user) !== user) forget(storage, PERSONAL);
    storage.setItem(OWNER, user);
  });
}

function usePathFromHere(path) {
  const { pathname, search } = useLocation();
  return `${BASE}${path}?${new URLSearchParams({ next: pathname + search })}`;
}

/** Leaves for the sign-in page once the login has ended. Shows why, if the server refuses this page's address. */
export function LoginWatch({ hydration, className }) {
  const [, errors] = useContext(EventLoopContext);
  const [refusal, setRefusal] = useState("");
  const signIn = usePathFromHere("auth/sign-in");

  // Someone else has signed in, in another tab, and this one has just connected as them.
  useEveryValue(hydration, () => (currentUser() ?? user) !== user && location.reload());

  useEffect(() => {
    if (!errors.length) return setRefusal("");
    fetch(`${BASE}auth/status`, { method: "POST", redirect: "manual" }).then(
      async (response) => {
        if (response.status === 401 || response.type === "opaqueredirect") location.replace(signIn);
        const isOurs = response.status === 403 && response.headers.get("content-type")?.startsWith("text/plain");
        setRefusal(isOurs ? await response.text() : "");
      },
      () => {},
    );
  }, [errors]);

  return refusal ? <p className={className} role="alert">{refusal}</p> : null;
}

export function PasswordLink(props) {
  return <a href={usePathFromHere("auth/password")} {...props} />;
}

export function SignOutForm(props) {
  const forgetDrafts = () => eachStorage((storage) => forget(storage, /^threadfold:(draft|form|outbox)/));
  return <form method="post" action={`${BASE}auth/sign-out`} onSubmit={forgetDrafts} {...props} />;
}
