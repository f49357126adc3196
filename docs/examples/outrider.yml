# Shows Outrider's findings under Security → Code scanning, and on pull requests. Copy it to .github/workflows/.
# Set the repository variable OUTRIDER_SOURCE to where you get Outrider: git+https://HOST/OWNER/outrider@COMMIT.
name: Outrider

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  discover:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      actions: read # for the upload, in a private repository
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # some rules read the history
          persist-credentials: false
      - uses: astral-sh/setup-uv@v7
      - name: Install Outrider
        env:
          OUTRIDER_SOURCE: ${{ vars.OUTRIDER_SOURCE }}
        run: uv tool install "${OUTRIDER_SOURCE:?set that repository variable}"
      - name: Discover
        env:
          OUTRIDER_AGENTS: none
          OUTRIDER_SATURATION_FRACTION: "1" # code scanning takes what is left out for fixed
        run: outrider discover --sarif --max-issues-per-round 500 > "$RUNNER_TEMP/outrider.sarif"
      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/outrider.sarif
          category: outrider
