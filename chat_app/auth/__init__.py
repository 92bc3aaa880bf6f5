"""Who is signed in: the way of signing in, logins and their revocation, and throttling."""
