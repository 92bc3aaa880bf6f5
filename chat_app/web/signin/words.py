"""Every word on the sign-in pages."""

WORDS = {
    "sign_in": "Sign in",
    "register": "Create an account",
    "setup": "Create the first admin",
    "setup_note": "This server has no accounts yet. Yours will be its admin.",
    "password_change": "Change password",
    "password_change_note": "Your other devices will be signed out.",
    "email": "Email",
    "password": "Password",
    "current_password": "Current password",
    "new_password": "New password",
    "repeat_password": "Repeat the password",
    "password_hint": "At least 8 characters.",
    "keep": "Keep me signed in",
    "continue_with": "Continue with {name}",
    "continue_with_sso": "Continue with single sign-on",
    "have_account": "Sign in with an existing account",
    "back": "Back to the chat",
    "retry": "Try again",
    "unavailable": "Not available right now",
    # Why something was refused.
    "expired": "Your session has ended. Sign in to carry on where you were.",
    "invalid_credentials": "The email or the password is wrong.",
    "wrong_password": "The current password is wrong.",
    "throttled": "Too many failed attempts. Try again in five minutes.",
    "email_already_exists": "That email already has an account.",
    "system_already_initialized": "This server already has an admin.",
    "registration_disabled": "This server does not take new accounts.",
    "bad_email": "That is not an email address that can be used here.",
    "weak_password": "Choose a password that has at least 8 characters and is not a common one.",
    "passwords_differ": "The two passwords are not the same.",
    "incomplete": "Fill in every field.",
    "too_large": "The form is larger than the limit of 16 KB.",
    "sso_failed": "Single sign-on did not work. Try again, or ask your admin.",
    "sso_not_allowed": "That account is not allowed to use this server.",
    "sso_account_exists": "That email has an account with a password. Use it.",
    "refused": "The server refused that.",
    "no_proxy_user": (
        "No trusted proxy said who you are. Open this site through your company's sign-in. "
        "Admins: check THREADFOLD_USER_HEADER and THREADFOLD_TRUSTED_PROXIES."
    ),
    "backend_down": "The backend does not answer as it should, so your sign-in cannot be checked.",
    "not_revoked": (
        "This browser is signed out, but the database cannot be used, so the login could not be revoked. "
        "Close your other Threadfold tabs."
    ),
    "database_down": "The database cannot be used, so your sign-in cannot be checked.",
}
