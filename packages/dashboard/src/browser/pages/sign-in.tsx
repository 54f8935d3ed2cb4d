import { useEffect, useState } from "preact/hooks";
import { signIn } from "../api.ts";
import { Card, Problem, Title } from "../parts.tsx";

const WANTED_PAGE = "runcast-wanted-page";

export function SignInPage() {
  const [error, setError] = useState<Error>();
  // A new link may be opened in another tab, and it leads to the front page.
  useEffect(() => localStorage.setItem(WANTED_PAGE, location.hash), []);

  function submit(text: string) {
    const secret = /[?&]pass=([^&#\s]+)/.exec(text)?.[1] ?? text.trim();
    signIn(secret).then(() => location.reload(), setError);
  }

  return (
    <>
      <Title>Sign in</Title>
      <Card title="You are signed out" note="A link lasts an hour, and a sign-in a week or until the token changes.">
        <p>Run this where Runcast runs. Open the link that it prints, or paste it here, and this page comes back.</p>
        <pre>runcast dashboard</pre>
        <form
          class="sign-in"
          onSubmit={(event) => {
            event.preventDefault();
            submit(new FormData(event.currentTarget).get("secret") as string);
          }}
        >
          <label class="field">
            The link, or the token
            <input name="secret" type="password" autocomplete="off" required />
          </label>
          <button type="submit" class="primary">
            Sign in
          </button>
        </form>
        {error && <Problem>{error.message}.</Problem>}
      </Card>
    </>
  );
}

/** Once signed in, goes on to the page that was open when the sign-in was missing. */
export function useWantedPage(isSignedIn: boolean): void {
  useEffect(() => {
    if (!isSignedIn) return;
    const wanted = localStorage.getItem(WANTED_PAGE);
    localStorage.removeItem(WANTED_PAGE);
    if (wanted && !location.hash) location.hash = wanted;
  }, [isSignedIn]);
}
