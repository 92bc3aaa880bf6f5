"""Each syntax with `§` where its secret stands, generators of secrets, and text that holds none."""

import random
import string

ALNUM = string.ascii_letters + string.digits
PUNCTUATION = "!#$%&()*+,-./:;<=>?@[]^_{|}~"
WORDS = ["correct", "horse", "battery", "staple", "orbit", "walnut", "lantern", "fjord"]


def drawn(rng, alphabet, length):
    return "".join(rng.choices(alphabet, k=length))


def token(rng):
    return "Zq7" + drawn(rng, ALNUM, rng.randint(20, 60))


def marked(punctuation):
    """As a password manager makes them, from the characters that a syntax allows."""
    return lambda rng: "Zq7" + drawn(rng, ALNUM + punctuation * 2, rng.randint(0, 30)) + rng.choice(ALNUM)


def without(characters):
    return marked("".join(each for each in PUNCTUATION if each not in characters))


def phrase(rng):
    return " ".join(rng.sample(WORDS, rng.randint(2, 5)))


def weak(rng):
    return rng.choice(["hunter", "changeme", "TopSecret", "my_password", "123456", "Winter2024!", "pässwört"])


password = marked(PUNCTUATION)
ANY = (token, password, phrase, weak)
ONE_WORD = (token, password, weak)

SYNTAXES = {
    ANY: [
        "DB_PASSWORD=§",
        "SMTP_PASS=§\r\nPORT=25",
        'export DB_PASSWORD="§"',
        "password: §",
        "db:\n  password: § # rotated monthly\n  port: 5432",
        "    12\t  password: §",
        "config/app.yml:7:  password: §",
        "+  password: §",
        "# password: §",
        "[client]\npassword = §\nhost = db",
        "password" + " " * 40 + "= §",
        "spring.datasource.password=§",
        "**Password:** §",
        "- **Admin password**: §",
        "Password: `§`",
        "Client Secret: §",
        "api_key: §",
        '{"access_token": "§"}',
        "password: '§'",
        '{"user": "ann", "password": "§"}',
        '{"password":"§","n":1}',
        'curl -d "{\\"password\\": \\"§\\"}"',
        "'password' => '§',",
        ':password => "§"',
        "$config['db_pass'] = '§';",
        "define('DB_PASSWORD', '§');",
        'SECRET_KEY=b"§"',
        "SECRET_KEY_BASE: §",
        'password: str = "§"',
        '    password: SecretStr | None = SecretStr("§")',
        'def connect(password: Optional[str] = "§", port=1):',
        'os.environ["DB_PASSWORD"] = "§"',
        'os.getenv("DB_PASSWORD", "§")',
        'const pw = process.env.DB_PASSWORD ?? "§";',
        'const adminPassword =\n  "§";',
        'password := "§"',
        'var password string = "§"',
        'passphrase = """§"""',
        'connect(user="ann", password="§")',
        "password: |\n  §\nport: 1",
        "db:\n  password: >-\n    §\n\n  port: 1",
        "password:\n  §\nport: 1",
        "env:\n- name: DB_PASSWORD\n  value: §\n- name: PORT\n  value: 80",
        '  - name: "DB_PASSWORD"\n    value: "§"',
        "  - name: DB_PASSWORD\n    value: |\n      §\n  - name: PORT",
        '{\n  "name": "DB_PASSWORD",\n  "value": "§"\n}',
        '<add key="SmtpPassword" value="§" />',
        "CREATE USER ann IDENTIFIED BY '§';",
        "ALTER ROLE ann WITH PASSWORD '§';",
        "mysql --password='§' shop",
        '["--password", "§"]',
        "curl -s -u 'ann:§' https://example.test",
    ],
    ONE_WORD: [
        "DB_PASSWORD=§ ./run --fast",
        "docker run -e DB_PASS=§ shop",
        '  - "POSTGRES_PASSWORD=§"',
        "host=db user=ann password=§ dbname=shop",
        "login failed, password: §",
        "ENV DB_PASSWORD §",
        "mysql --password § shop",
        "sshpass -p § ssh db",
        "curl -u ann:§ https://example.test",
        "curl -X POST \\\n  --user ann:§ \\\n  https://example.test",
        "machine db login ann password §",
    ],
    (token, password): [
        "AZURE_OPENAI_KEY=§",
        'os.environ["API_KEY"] = "§"',
        "aws_secret_access_key = §",
        "aws configure set aws_secret_access_key §",
        "API key: §",
        "//registry.example.test/:_authToken=§",
        "requirepass §",
        "mysql -u ann -p§ shop",
        "| Password | § |",
        "密码：§",
        '"log": "start\\ntoken: §\\nready"',
    ],
    (token,): [
        "https://x.test/?access_token=§&page=2",
        "https://x.test/map?key=§#top",
        "-H 'X-Api-Key: §'",
        "User(name=ann, password=§)",
        "login(password=§, user=ann)",
        "send Bearer § along",
        "stripe_key: §",
        '{"auth": "§"}',
    ],
    (without("<"), phrase): [
        "<password>§</password>",
        '<wsse:Password Type="text">§</wsse:Password>',
        "<password>\n  §\n</password>",
        "<name>fs.secret.key</name>\n<value>§</value>",
    ],
    (without(";"), phrase): ["Server=db;User Id=ann;Password=§;Encrypt=true"],
    (without("{}"), weak): ["${DB_PASSWORD:-§}"],
    (without(":"), weak): ["postgres://app:§@db/shop", "redis://:§@cache:6379/0?who=ann@example.test"],
    (lambda rng: f"Basic {token(rng)}=",): ["Authorization: §", "-H 'Authorization: §' https://example.test"],
    (lambda rng: f"id={token(rng)}; theme=dark",): ["Cookie: §", '{"Set-Cookie": "§"}'],
    (lambda rng: f"{phrase(rng)}\n    {token(rng)}\n\n    {token(rng)}",): [
        "db:\n  password: |\n    §\n  port: 1",
        'db_password = """§"""',
        'DB_PASSWORD="§"\nPORT=1',
    ],
    (lambda rng: f"-----BEGIN RSA {'PRIVATE'} KEY-----\nDEK-Info: {token(rng)}\n-----END RSA PRIVATE KEY-----",): [
        "found:\n§\ndone"
    ],
}

# The shapes that providers publish, filled at random.
PROVIDERS = {
    "Anthropic": lambda rng: f"sk-ant-api03-{drawn(rng, ALNUM, 93)}AA",
    "AWS": lambda rng: "AKIA" + drawn(rng, string.ascii_uppercase, 16),
    "DeepSeek": lambda rng: "sk-" + drawn(rng, "0123456789abcdef", 32),
    "DigitalOcean": lambda rng: "dop_v1_" + drawn(rng, "0123456789abcdef", 64),
    "GitHub": lambda rng: "ghp_" + drawn(rng, ALNUM, 36),
    "GitHub, fine-grained": lambda rng: f"github_pat_{drawn(rng, ALNUM, 22)}_{drawn(rng, ALNUM, 59)}",
    "GitLab": lambda rng: "glpat-" + drawn(rng, ALNUM, 20),
    "Google": lambda rng: "AIza" + drawn(rng, ALNUM, 35),
    "Groq": lambda rng: "gsk_" + drawn(rng, ALNUM, 52),
    "Hugging Face": lambda rng: "hf_" + drawn(rng, string.ascii_letters, 34),
    "JWT": lambda rng: f"eyJ{drawn(rng, ALNUM, 30)}.{drawn(rng, ALNUM, 3000)}.{drawn(rng, ALNUM, 43)}",
    "npm": lambda rng: "npm_" + drawn(rng, ALNUM, 36),
    "SendGrid": lambda rng: f"SG.{drawn(rng, ALNUM, 22)}.{drawn(rng, ALNUM, 43)}",
    "Slack": lambda rng: f"xoxb-{drawn(rng, '123456789', 12)}-{drawn(rng, '123456789', 13)}-{drawn(rng, ALNUM, 24)}",
    "Stripe": lambda rng: "sk_live_" + drawn(rng, ALNUM, 24),
    "Tavily": lambda rng: "tvly-dev-" + drawn(rng, ALNUM, 32),
}

FORMS = [(form, makers) for makers, forms in SYNTAXES.items() for form in forms]


def filled(form, makers, count):
    rng = random.Random(form)
    return [form.replace("§", make(rng)) for make in makers for _ in range(count)]


ORDINARY = [
    '{"cost_per_token": 0.002, "max_tokens": 4096, "eos_token": "</s>", "next_page_token": "Cg4x7"}',
    "http://localhost:3000?email=a@b.c and https://example.com:8443/@ann",
    "git+ssh://git@example.com:team/shop.git@main",
    "login(password=password)",
    "connect(user=name, password=pw, token=auth_token)",
    "Cookie: oatmeal, 24 pieces",
    "Authorization: required from a manager",
    "Design token: primary",
    "def login(user: str, password: str, token: bytes | None = None) -> None:",
    "class Login:\n    password: SecretStr\n    token: OAuth2Token\n    api_key: str | None = None",
    "    password = form.password\n    token = value\n    self.secret = secret",
    "    user, password = parts",
    "        user=user, password=password\n    :param password: what the user typed",
    'log.debug(f"invalid token: {token}")',
    "token = get_token(request)",
    "self.token = self.lexer.next()",
    'api_key = os.environ["API_KEY"]',
    'password = input("Password: ")',
    'print("token: " + token + ".")',
    'url = f"postgres://{user}:{password}@{host}"',
    'if not password:\n    """Ask again."""\n    return None',
    "    password: The password of the account.\n    token: A token to send with each request",
    "const secret = process.env.SECRET;",
    "send({ password: password, token: session.token });",
    "interface Login { password: string; token: null }",
    '<Field token={token} password={form.password} key="row1" />',
    'fetch(url, { credentials: "include" })',
    '"jsonwebtoken": "^9.0.2"',
    'STORAGE_KEY = "theme"\nsort_key = "col1"\nfirst_pass = "lint"',
    'API_KEY_VARIABLE = "OPENAI_API_KEY"\nENV_API_KEY = "OPENAI_API_KEY"',
    "export GITHUB_TOKEN=$TOKEN PASSWORD=${PASSWORD} SECRET=$(cat /run/secret)",
    "password: ${{ secrets.DB_PASSWORD }}\ntoken: '{{ vault_token }}'\napi_key: <your key>",
    "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db\n      key: password",
    "- name: PORT\n  value: 5432",
    "password:\n  type: string\n  minLength: 8",
    "PWD=/home/ann\nOLDPWD=/tmp",
    "proxy_pass http://app:8000;",
    "if token == expected: max_tokens = 4096",
    "docker login --password-stdin --token --verbose",
    "docker run -u 1000:1000 shop && sort -u a:b",
    "usage: login <user> <password>",
    "Invalid password: too short",
    "They hold bearer instruments. The secret of good bread is time, a token of patience.",
    "Here is the secret: stir well",
    "密码：至少八位",
    "A risk-adjusted-return-analysis of the task-force-recommendations",
    "https://example.com:8443/threads/12/user-data and mail@example.com",
    "commit 3f786850e387550fdab836ed7e6dc881de23001b in /mnt/user-data/outputs/a.md",
]
