"""The schema of `state.db`, as the steps that build it."""

# A database's `user_version` counts the steps that it has had. Add steps; never change a released one.
MIGRATIONS = (
    """
    CREATE TABLE spending (
        key TEXT PRIMARY KEY, run TEXT NOT NULL, at TEXT NOT NULL, agent TEXT NOT NULL, role TEXT NOT NULL,
        tier TEXT NOT NULL, outcome TEXT NOT NULL, input INTEGER NOT NULL, cached INTEGER NOT NULL,
        output INTEGER NOT NULL, cost_usd REAL, estimated INTEGER NOT NULL
    )
    """,
    "CREATE INDEX spending_by_run ON spending (run)",
    """
    CREATE TABLE issues (
        tracker TEXT NOT NULL, number INTEGER NOT NULL, key TEXT, record TEXT NOT NULL, PRIMARY KEY (tracker, number)
    )
    """,
    """
    CREATE TABLE reviews (
        tracker TEXT NOT NULL, issue INTEGER NOT NULL, text_hash TEXT NOT NULL, outcome TEXT NOT NULL,
        reasons TEXT NOT NULL, approved INTEGER NOT NULL, at TEXT NOT NULL, PRIMARY KEY (tracker, issue)
    )
    """,
    "CREATE TABLE copies (tracker TEXT PRIMARY KEY, as_of TEXT NOT NULL)",
    """
    CREATE TABLE ledger (
        key TEXT PRIMARY KEY, round INTEGER NOT NULL, source TEXT NOT NULL, title TEXT NOT NULL,
        norm_title TEXT NOT NULL, complexity TEXT NOT NULL, confidence REAL NOT NULL, issue INTEGER NOT NULL,
        pr INTEGER NOT NULL, outcome TEXT NOT NULL, reason TEXT NOT NULL, ts TEXT NOT NULL, fingerprint TEXT NOT NULL
    )
    """,
    "CREATE TABLE rounds (round INTEGER PRIMARY KEY, at TEXT NOT NULL)",
    "CREATE TABLE verdicts (claim TEXT PRIMARY KEY, files TEXT NOT NULL, verdict TEXT NOT NULL, reason TEXT NOT NULL)",
    """
    CREATE TABLE findings (
        fingerprint TEXT PRIMARY KEY, title TEXT NOT NULL, keys TEXT NOT NULL, dismissed_at TEXT, reason TEXT
    )
    """,
    "CREATE TABLE visits (prompt TEXT, path TEXT, visit INTEGER NOT NULL, PRIMARY KEY (prompt, path))",
    "CREATE TABLE sandboxes (key TEXT PRIMARY KEY, sandbox TEXT NOT NULL, record TEXT NOT NULL)",
    "CREATE TABLE loop_runs (key TEXT PRIMARY KEY, sandbox TEXT NOT NULL, record TEXT NOT NULL)",
    "CREATE TABLE loop_rounds (key TEXT PRIMARY KEY, sandbox TEXT NOT NULL, record TEXT NOT NULL)",
    "CREATE TABLE loop_work (key TEXT PRIMARY KEY, sandbox TEXT NOT NULL, record TEXT NOT NULL)",
    "CREATE TABLE answers (question TEXT PRIMARY KEY, run TEXT NOT NULL, agent TEXT NOT NULL, answer TEXT NOT NULL)",
    "CREATE TABLE readings (tracker TEXT, issue INTEGER, text_hash TEXT NOT NULL, PRIMARY KEY (tracker, issue))",
    "CREATE TABLE funnels (round INTEGER PRIMARY KEY, record TEXT NOT NULL, dropped TEXT)",
    "CREATE TABLE fleet (key TEXT PRIMARY KEY, record TEXT NOT NULL)",
    "CREATE TABLE kept_findings (fingerprint TEXT PRIMARY KEY, record TEXT NOT NULL)",
    """
    CREATE TABLE hunted (
        mark TEXT, topic TEXT, place TEXT NOT NULL, times INTEGER NOT NULL, head TEXT NOT NULL, at TEXT NOT NULL,
        PRIMARY KEY (mark, topic)
    )
    """,
    "CREATE TABLE taken (commit_id TEXT PRIMARY KEY)",
    "ALTER TABLE spending ADD COLUMN account TEXT NOT NULL DEFAULT ''",
)
