import { useContext, useEffect, useState } from "react";
import { useLocation } from "react-router";
import { EventLoopContext } from "$/utils/context-registry";
import { leave, owner, signOutEverywhere, startAfresh } from "./owner.js";

const BASE = import.meta.env.BASE_URL;

function usePathFromHere(path) {
  const { pathname, search } = useLocation();
  return `${BASE}${path}?${new URLSearchParams({ next: pathname + search })}`;
}

/** Leaves for the sign-in page once the login has ended. Shows why, if the server refuses this page's address. */
export function LoginWatch({ otherUser, className }) {
  const [, errors] = useContext(EventLoopContext);
  const [refusal, setRefusal] = useState("");
  const signIn = usePathFromHere("auth/sign-in");

  // Someone else has signed in, in another tab, and this one has just connected as them.
  useEffect(() => void (otherUser && otherUser !== owner && startAfresh()), [otherUser]);

  useEffect(() => {
    if (!errors.length) return setRefusal("");
    fetch(`${BASE}auth/status`, { method: "POST", redirect: "manual" }).then(
      async (response) => {
        if (response.status === 401 || response.type === "opaqueredirect") leave(() => location.replace(signIn));
        const isOurs = response.status === 403 && response.headers.get("content-type")?.startsWith("text/plain");
        setRefusal(isOurs ? await response.text() : "");
      },
      () => {},
    );
  }, [errors]);

  return refusal ? (
    <p className={className} role="alert">
      {refusal}
    </p>
  ) : null;
}

export function PasswordLink(props) {
  return <a href={usePathFromHere("auth/password")} {...props} />;
}

export function SignOutForm(props) {
  return <form method="post" action={`${BASE}auth/sign-out`} onSubmit={signOutEverywhere} {...props} />;
}
