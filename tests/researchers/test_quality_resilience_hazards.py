"""State that is rewritten in place. A line that ends in `!rule` is where a finding begins; all else is a look-alike."""

from marked_samples import expected, reported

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


def test_the_defects_are_found_and_no_look_alike(repo):
    assert reported(repo, REWRITES) == expected(REWRITES)
