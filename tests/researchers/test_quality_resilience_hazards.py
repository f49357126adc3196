"""Invariants and hazards. A line that ends in `!rule` is where a finding begins; all else is a look-alike."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from marked_samples import expected, reported
from outrider.researchers.quality_resilience.invariants import subject_of

INVARIANTS = {
    "bank.py": '''
        def require(value):
            if value <= 0:
                raise ValueError
        def record(book, value):
            book.append(value)
        class Account:
            def deposit(self, amount):  #!unguarded-invariant
                """Add money. The amount must be positive."""
                self.balance += amount
            def withdraw(self, amount):  #!unguarded-invariant
                # Invariant: the balance must never be negative.
                self.balance -= amount
            def checked(self, amount):
                """`amount` must be positive."""
                if amount <= 0:
                    raise ValueError
                self.balance += amount
            def delegated(self, amount):
                """amount must be positive."""
                require(amount)
                self.balance += amount
        def enter(book, amount):  #!unguarded-invariant
            """Enter it.

            Args:
                amount (int): In cents. Must be greater than zero.
            """
            record(book, amount)
        def mean(values):  #!unguarded-invariant
            """values must not be empty."""
            return sum(values) / len(values)
        def discount(price, percent):  #!promised-error-never-raised
            """Raises ValueError if percent is over 100."""
            return round(price * (100 - percent) / 100)
        def parse(amount):
            """Raises ValueError if it is no number."""
            return int(amount)
        def abstract(amount):
            """amount must be positive."""
            raise NotImplementedError
        def clamped(amount):
            """amount must be positive."""
            return max(amount, 1)
    ''',
    "bank.js": """
        /** @param {number} amount - must be positive */  //!unguarded-invariant
        export function deposit(account, amount) { account.balance += amount }
        /** @throws {RangeError} if the amount is negative */  //!promised-error-never-raised
        export const fee = (amount) => { return amount * 0.1 }
        /** amount must be positive */
        export function safe(amount) { if (amount <= 0) throw new RangeError(); return amount }
    """,
    "bank.go": """
        package bank
        // Deposit adds money. amount must be positive.  //!unguarded-invariant
        func (a *Account) Deposit(amount int) { a.balance += amount }
        // Take returns an error if the amount is too large.  //!promised-error-never-raised
        func (a *Account) Take(amount int) error { a.balance -= amount; return nil }
        // Close returns an error if closing fails.
        func (a *Account) Close() error { a.open = false; return nil }
        // Grow adds room. n must not be negative.
        func (a *Account) Grow(n uint) { a.room += n }
    """,
    "src/lib.rs": """
        /// `amount` must be positive.  //!unguarded-invariant
        pub fn fee(amount: i64) -> i64 { amount * 2 }
        /// `amount` must be positive.
        pub fn tax(amount: i64) -> i64 { assert!(amount > 0); amount * 2 }
    """,
}

REWRITES = {
    "state.py": """
        import json, os
        STATE = "state.json"
        def load():
            with open(STATE) as file:
                return json.load(file)
        def save(state):
            with open(STATE, "w") as file:  #!state-rewritten-in-place
                json.dump(state, file)
        def load_ledger(path):
            try:
                return json.loads(path.read_text())
            except FileNotFoundError:
                return {}
        def save_ledger(path, rows):
            path.write_text(json.dumps(rows))  #!state-rewritten-in-place
        def export_report(path, rows):
            path.write_text(json.dumps(rows))
        class Store:
            def load(self):
                return json.loads(self.path.read_text())
            def save(self):
                aside = self.path.with_suffix(".new")
                aside.write_text(json.dumps(self.rows))
                os.replace(aside, self.path)
        class Cache:
            def load(self):
                return json.loads(self.path.read_text())
            def save(self):
                self.path.write_text(json.dumps(self.rows))
    """,
    "store.js": """
        export class Store {
          load() { return JSON.parse(fs.readFileSync(this.file, "utf8")) }
          save() { return fs.promises.writeFile(this.file, JSON.stringify(this.rows)) }  //!state-rewritten-in-place
        }
    """,
    "store.go": """
        package store
        func (s *Store) Load() error { data, _ := os.ReadFile(s.path); return json.Unmarshal(data, &s.rows) }
        func (s *Store) Save() error {
            data, _ := json.Marshal(s.rows)
            return os.WriteFile(s.path, data, 0o600)  //!state-rewritten-in-place
        }
    """,
    "src/lib.rs": """
        pub fn load_state(path: &Path) -> Result<State> { Ok(serde_json::from_str(&fs::read_to_string(path)?)?) }
        pub fn save_state(path: &Path, state: &State) -> Result<()> {
            std::fs::write(path, serde_json::to_string(state)?)?;  //!state-rewritten-in-place
            Ok(())
        }
    """,
}

REPEATS = {
    "pay.py": """
        def charge(order):
            for attempt in range(3):  #!non-idempotent-retry
                try:
                    return requests.post(URL + "/charges", json=order)
                except requests.Timeout:
                    continue
        def keyed(order, key):
            for attempt in range(3):
                try:
                    return requests.post(URL + "/charges", json=order, headers={"Idempotency-Key": key})
                except requests.Timeout:
                    continue
        def each(orders):
            for order in orders:
                try:
                    gateway.charge(order)
                except OSError:
                    break
        def record(db, row):
            for _ in range(3):  #!non-idempotent-retry
                try:
                    db.execute("INSERT INTO payments VALUES (?)", row)
                    return
                except OSError:
                    pass
        @retry(tries=3)
        def bill(card):  #!non-idempotent-retry
            stripe.Charge.create(card)
        def install():
            with open(os.path.expanduser("~/.bashrc"), "a") as file:  #!unguarded-append
                file.write("export A=1")
        def install_once():
            rc = Path.home() / ".zshrc"
            if "export A=1" not in rc.read_text():
                with rc.open("a") as file:
                    file.write("export A=1")
        def log(line):
            with open("app.log", "a") as file:
                file.write(line)
    """,
    "pay.js": """
        async function pay(order) {
          for (let i = 0; i < 3; i++) {  //!non-idempotent-retry
            try { return await fetch("/payments", { method: "POST", body: order }) } catch (e) {}
          }
        }
    """,
    "install.sh": """
        echo 'export A=1' >> ~/.bashrc  #!unguarded-append
        grep -q A=1 ~/.zshrc || echo 'export A=1' >> ~/.zshrc
        echo done >> install.log
    """,
}

LOCKS = {
    "work.py": """
        LOCK_FILE = "/tmp/work.lock"  #!shared-lock-path
        OWN = f"/tmp/work-{os.getuid()}.lock"
        def early(job):
            lock.acquire()  #!lock-not-released
            if not job:
                return
            lock.release()
        def raising(job):
            lock.acquire()  #!lock-not-released
            job.run()
            lock.release()
        def tidy(job):
            lock.acquire()
            try:
                return job.run()
            finally:
                lock.release()
        def fresh():
            with threading.Lock():  #!lock-per-call
                count()
        def local():
            guard = threading.Lock()  #!lock-per-call
            with guard:
                count()
        def shared():
            guard = threading.Lock()
            def work():
                with guard:
                    count()
            start(work)
        def take():
            if os.path.exists(LOCK_FILE):  #!lock-file-race
                return False
            open(LOCK_FILE, "w").close()
        def take_exclusively():
            if not os.path.exists(LOCK_FILE):
                open(LOCK_FILE, "x").close()
    """,
    "work.go": """
        package work
        func (s *S) Early() error {
            s.mu.Lock()  //!lock-not-released
            if s.closed { return errClosed }
            s.mu.Unlock()
            return nil
        }
        func (s *S) Tidy() error {
            s.mu.Lock()
            if s.closed { s.mu.Unlock(); return errClosed }
            s.mu.Unlock()
            return nil
        }
        func Fresh() {
            var mu sync.Mutex  //!lock-per-call
            mu.Lock()
            defer mu.Unlock()
        }
        func Shared() { var mu sync.Mutex; go func() { mu.Lock(); mu.Unlock() }() }
    """,
    "run.sh": """
        if [ -f "$LOCK" ]; then exit 1; fi  #!lock-file-race
        touch "$LOCK"
    """,
}

MODEL_CALLS = {
    "ask.py": """
        import openai
        def ask(prompt):
            return client.chat.completions.create(messages=[{"role": "user", "content": prompt}])
        def order(names):
            return ask(f"Sort these names alphabetically: {names}")  #!needless-model-call
        def size(text):
            prompt = f"Count the number of words in this text: {text}"  #!needless-model-call
            return client.messages.create(messages=[{"role": "user", "content": prompt}])
        def rank(bugs):
            return ask(f"Sort these bugs by urgency, descending: {bugs}")
        def explain():
            print("Sort these names alphabetically")
    """,
    "ask.ts": """
        export const shout = (text) => llm.invoke(`Convert this text to uppercase: ${text}`)  //!needless-model-call
    """,
}

SAMPLES = {"invariants": INVARIANTS, "rewrites": REWRITES, "repeats": REPEATS, "locks": LOCKS, "models": MODEL_CALLS}


@pytest.mark.parametrize("kind", SAMPLES)
def test_the_defects_are_found_and_no_look_alike(repo, kind):
    assert reported(repo, SAMPLES[kind]) == expected(SAMPLES[kind])


@given(st.text(), st.sampled_from(["amount ", "The `amount` ", ":param amount: in cents, ", "amount (int): Cents. "]))
def test_the_subject_of_a_demand_does_not_depend_on_earlier_lines(earlier, words):
    assert subject_of(f"{earlier}\n{words}", ["cents_due", "amount"]) == "amount"
