"""Dummy secrets, put together here so that no scanner takes this file for a leak."""

import random
import string

_LETTERS = string.ascii_letters + string.digits


def drawn(length, alphabet=_LETTERS):
    """Random to look at, and the same in every run."""
    chosen = random.Random(length).choices(alphabet, k=length - 1)
    return "".join([*chosen[:2], "7", *chosen[2:]])


PASSWORD = "DUMMY" + "pw123"
AWS_KEY = "AKIA" + drawn(16, string.ascii_uppercase + "234567")
GITHUB_TOKEN = "ghp_" + drawn(36)
KEY_LINES = [drawn(64), drawn(63) + "+", drawn(22) + "=="]
PRIVATE_KEY = "\n".join(["-----BEGIN RSA " + "PRIVATE KEY-----", *KEY_LINES, "-----END RSA " + "PRIVATE KEY-----"])

# Secrets that are known wherever they stand.
TOKENS = [
    AWS_KEY,
    GITHUB_TOKEN,
    "github_pat_" + drawn(22) + "_" + drawn(59),
    "glpat-" + drawn(20),
    "xoxb-" + drawn(12, string.digits) + "-" + drawn(13, string.digits) + "-" + drawn(24),
    "sk-ant-api03-" + drawn(93) + "AA",
    "sk-proj-" + drawn(74) + "T3Blbk" + "FJ" + drawn(74),
    "sk_live_" + drawn(24),
    "AIza" + drawn(35),
    "npm_" + drawn(36),
    "hf_" + drawn(34, string.ascii_letters).replace("7", "q"),
    "pypi-AgEIcHlwaS5vcmc" + drawn(70),
    "SG." + drawn(22) + "." + drawn(43),
    "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiJkdW1teSJ9." + drawn(43),
]

# Text that tells a secret by what stands around it, with {} in the secret's place.
PLACES = [
    ("mysql://a:{}@db", PASSWORD),
    ("redis://:{}@cache:6379/0", PASSWORD),
    ("postgres://app:{}@db/shop", "hunter"),
    ("amqp://app:{}@db/shop", "p@ss:w0rd"),
    ("https://{}@example.invalid/x.git", drawn(40)),
    ("app:{}@tcp(db:3306)/shop", PASSWORD),
    ("Server=db;User Id=sa;Password={};Encrypt=true", PASSWORD),
    ("DefaultEndpointsProtocol=https;AccountKey={};EndpointSuffix=x", drawn(86) + "=="),
    ("https://example.invalid/a?access_token={}&page=2", drawn(18)),
    ("https://example.invalid/a?sv=1&sig={}&se=2", drawn(44)),
    ("https://hooks.slack.com/services/{}", "T" + drawn(8) + "/B" + drawn(9) + "/" + drawn(24)),
    ('password = "{}"', "correcthorse"),
    ('password = "{}"', "correct horse battery"),
    ("db_password: str = '{}'", PASSWORD),
    ('{{"client_secret": "{}", "page": 2}}', drawn(32)),
    ('{{\\"apiKey\\": \\"{}\\"}}', drawn(32)),
    ('os.environ["API_TOKEN"] = "{}"', drawn(20)),
    ('SECRET_KEY = "{}"', "django-insecure-k#7&(x)!q$z^" + drawn(20)),
    ("'secret' => '{}',", PASSWORD),
    ('token := "{}"', drawn(20)),
    ("assert password == '{}'", PASSWORD),
    ("export DB_PASSWORD={}", "letmein!"),
    ("AWS_SECRET_ACCESS_KEY={}", drawn(19) + "/" + drawn(20)),
    ("aws_secret_access_key = {}", drawn(40)),
    ("  POSTGRES_PASSWORD: {}", "letmein"),
    ("  password: {}", PASSWORD),
    ("//registry.example.invalid/:_authToken={}", drawn(36)),
    ("<password>{}</password>", PASSWORD),
    ("deploy --token {} --force", drawn(20)),
    ("mysql --password={} shop", "letmein"),
    ("Authorization: Bearer {}", drawn(30)),
    ("Authorization: Basic {}", "ZHVtbXk6" + "ZHVtbXk="),
    ("X-Api-Key: {}", drawn(32)),
    ("Cookie: session={}", drawn(32)),
    ("curl -u admin:{} https://example.invalid", PASSWORD),
    ("postgres://u:{}@h/db", "Dummy/9p#w7x"),
    ("password: {}", "correct-horse-battery"),
    ("mysql -u root -p{} shop", PASSWORD),
    ('password = """{}"""', PASSWORD),
    ('pwd = "{}"', PASSWORD),
    ('PASSWORD = "{}"', "{" + PASSWORD),
    ('SECRET_KEY = (\n    "{}"\n)', PASSWORD),
    ("- name: DB_PASSWORD\n  value: {}", PASSWORD),
    ('<add key="password" value="{}"/>', PASSWORD),
    ('process.env.API_KEY || "{}"', PASSWORD),
    ("machine example.invalid login me password {}", PASSWORD),
]
