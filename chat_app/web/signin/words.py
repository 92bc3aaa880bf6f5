"""Every word on the sign-in pages, in English and in Simplified Chinese."""

from starlette.requests import HTTPConnection

LANGUAGE_COOKIE = "threadfold_lang"
LANGUAGES = ("en", "zh-CN")

WORDS = {
    "sign_in": ("Sign in", "登录"),
    "register": ("Create an account", "创建账户"),
    "setup": ("Create the first admin", "创建首位管理员"),
    "setup_note": ("This server has no accounts yet. Yours will be its admin.", "此服务器还没有账户。你将成为管理员。"),
    "password_change": ("Change password", "修改密码"),
    "password_change_note": ("Your other devices will be signed out.", "你的其他设备将退出登录。"),
    "email": ("Email", "邮箱"),
    "password": ("Password", "密码"),
    "current_password": ("Current password", "当前密码"),
    "new_password": ("New password", "新密码"),
    "repeat_password": ("Repeat the password", "再次输入密码"),
    "password_hint": ("At least 8 characters.", "至少 8 个字符。"),
    "continue_with": ("Continue with {name}", "使用 {name} 登录"),
    "continue_with_sso": ("Continue with single sign-on", "使用单点登录"),
    "have_account": ("Sign in with an existing account", "使用已有账户登录"),
    "back": ("Back to the chat", "返回对话"),
    "retry": ("Try again", "重试"),
    "unavailable": ("Not available right now", "暂时无法使用"),
    # Why something was refused.
    "expired": (
        "Your session has ended. Sign in to carry on where you were.",
        "登录已失效。重新登录后可从原处继续。",
    ),
    "invalid_credentials": ("The email or the password is wrong.", "邮箱或密码不正确。"),
    "wrong_password": ("The current password is wrong.", "当前密码不正确。"),
    "throttled": ("Too many failed attempts. Try again in five minutes.", "失败次数过多，请五分钟后再试。"),
    "email_already_exists": ("That email already has an account.", "该邮箱已注册。"),
    "system_already_initialized": ("This server already has an admin.", "此服务器已有管理员。"),
    "registration_disabled": ("This server does not take new accounts.", "此服务器未开放注册。"),
    "bad_email": ("That is not an email address that can be used here.", "该邮箱地址无法使用。"),
    "weak_password": (
        "Choose a password that has at least 8 characters and is not a common one.",
        "密码至少需要 8 个字符，且不能是常见密码。",
    ),
    "passwords_differ": ("The two passwords are not the same.", "两次输入的密码不一致。"),
    "incomplete": ("Fill in every field.", "请填写所有字段。"),
    "too_large": ("The form is larger than the limit of 16 KB.", "表单超过 16 KB 的上限。"),
    "sso_failed": ("Single sign-on did not work. Try again, or ask your admin.", "单点登录失败。请重试或联系管理员。"),
    "sso_not_allowed": ("That account is not allowed to use this server.", "该账户无权使用此服务器。"),
    "sso_account_exists": ("That email has an account with a password. Use it.", "该邮箱已有账户，请使用密码登录。"),
    "refused": ("The server refused that.", "服务器拒绝了该请求。"),
    "no_proxy_user": (
        "No trusted proxy said who you are. Open this site through your company's sign-in. "
        "Admins: check THREADFOLD_USER_HEADER and THREADFOLD_TRUSTED_PROXIES.",
        "没有受信任的代理提供你的身份。请通过公司的登录入口访问。"
        "管理员请检查 THREADFOLD_USER_HEADER 和 THREADFOLD_TRUSTED_PROXIES。",
    ),
    "backend_down": (
        "The backend does not answer as it should, so your sign-in cannot be checked.",
        "后端没有正常响应，无法验证你的登录。",
    ),
    "not_revoked": (
        "This browser is signed out, but the database cannot be used, so the login could not be revoked. "
        "Close your other Threadfold tabs.",
        "此浏览器已退出登录，但数据库无法使用，未能撤销登录。请关闭其他 Threadfold 标签页。",
    ),
    "database_down": (
        "The database cannot be used, so your sign-in cannot be checked.",
        "数据库无法使用，无法验证你的登录。",
    ),
}


def language_of(request: HTTPConnection) -> str:
    """The choice made in the app, or else the first of the browser's languages that we have."""
    wishes = [request.cookies.get(LANGUAGE_COOKIE, ""), *request.headers.get("accept-language", "").split(",")]
    matches = (each for wish in wishes for each in LANGUAGES if wish.strip(' "').lower()[:2] == each[:2])
    return next(matches, LANGUAGES[0])


def words_in(language: str) -> dict[str, str]:
    return {key: texts[LANGUAGES.index(language)] for key, texts in WORDS.items()}
