import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from outrider import api
from outrider.researchers.style import stylesheets
from outrider.researchers.style.values import colour_distance, values_in
from researching import findings
from scripted import running_with

MODULES = os.environ.get("OUTRIDER_TEST_NODE_MODULES")
TOOLS = {
    name: shutil.which(name)
    for name in ("node", "chromium", "sh", "grep", "uname", "awk", "cut", "id", "cat", "stat", "getconf")
}
SOURCE = "style-normalization"

REACT_APP = {
    ".gitignore": "node_modules\n",
    "package.json": '{"dependencies": {"react": "19"}}',
    "public/index.html": '<link rel="stylesheet" href=/main.css><div id=root></div><script src="/main.js"></script>',
    "src/theme.css": ":root {\n  --brand: #2563eb;\n  --space-3: 12px;\n}\n",
    "src/app.css": """
        .button { background: var(--brand); color: white; padding: var(--space-3); border: 0; }
        .banner { color: rgb(38, 100, 236); }
        .note { padding: 13px; }
        .unused { color: #2461e8; }
    """,
    "src/Button.jsx": 'export const Button = (props) => <button className="button" {...props} />;\n',
    "src/main.jsx": """
        import { createRoot } from "react-dom/client";
        import { Button } from "./Button";
        import "./theme.css";
        import "./app.css";

        const Home = () => <main><h1 className="banner">Shop</h1><Button>Buy</Button><Button>Save</Button></main>;
        const Settings = () => <p className="note"><button style={{ background: "tomato" }}>Reset</button></p>;
        createRoot(document.getElementById("root")).render(location.hash === "#/settings" ? <Settings /> : <Home />);
    """,
}
BUILD = "node_modules/.bin/esbuild src/main.jsx --bundle --jsx=automatic --outdir=public"
SERVE = f"{BUILD} --servedir=public --serve=127.0.0.1:"
LAUNCH = {"executablePath": TOOLS["chromium"], "args": ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]}
SPEC = "test('home', async ({ page }) => { await page.goto('/'); await expect(page).toHaveScreenshot(); });"


def drift(repo, files):
    return sorted(
        (each.rule, each.title)
        for each in findings(repo.write({"package.json": '{"dependencies": {"react": "19"}}'} | files), SOURCE)
    )


def discover(desk):
    found = api.discover(root=desk.repo.root, research_sources=SOURCE, no_internet=True, max_issues_per_round=9)
    return found, {each.title: each for whole in found.proposals for each in whole.instances or (whole,)}


def test_colours_are_compared_as_an_eye_sees_them(repo):
    assert colour_distance("#0000ff", "#0c00ff") < 1 < 4 < colour_distance("#808080", "#8c8080")  # as far apart in RGB
    found = drift(
        repo,
        {
            "src/tokens.scss": ":root { --brand: #2563eb; --text: #333; --page: #fdf6e3 }\n"
            ".dark { --page: #002b36 }\n$warn: #d97706;",
            "src/a.scss": """
                // .old { color: #2563ec }
                .a { &:hover { border: 1px solid HSL(221, 83%, 54%) !important; } background: url(//x/#2563ea); }
                #2563ed, .b::after { content: "#2563ee"; color: #2563eb80; background: #fdf6e4; fill: #d97807 }
                .c { color: #1d4ed8; background: #fefefe; outline-color: #3a3a3a; border-color: var(--x, #2563ef) }
            """,
            "src/B.tsx": """
                const Box = styled.div`
                  ${mixin}
                  margin: ${(p) => p.gap}px; color: #2664eb;
                `;
                const id = "#2563e9";
                export const B = () => <a href="#2563e8" className="text-[#2563EB]" style={{ color: "#d97706" }} />;
            """,
            "src/C.vue": "<template><p/></template>\n<style scoped>\np { color: #343434 }\n</style>",
            "examples/demo.css": "a { color: #2563e7 }",
        },
    )
    assert found == [
        ("hard-coded-token", "Use `var(--brand)` in place of its value, `#2563EB`"),
        ("near-duplicate-colour", "Use `$warn` for the colour `#d97807`"),
        ("near-duplicate-colour", "Use `var(--brand)` for the colour `#2664eb`"),
        ("near-duplicate-colour", "Use `var(--brand)` for the colour `HSL(221, 83%, 54%)`"),
        ("near-duplicate-colour", "Use `var(--text)` for the colour `#343434`"),
    ]
    lines = {
        each.locations[0].path: each.locations[0].start for each in findings(repo, SOURCE, "near-duplicate-colour")
    }
    assert (lines["src/B.tsx"], lines["src/C.vue"]) == (3, 3)


def test_values_that_miss_the_scale_by_a_hair(repo):
    usual = "".join(
        f".a{n} {{ margin: 1rem 2px; font-size: 14px; border-radius: 8px; box-shadow: 0 1px 3px #0003 }}\n"
        for n in range(4)
    )
    odd = ".b { margin: 3px 20px; font-size: 0.8125rem; border-radius: 7px; "
    odd += "box-shadow: 0px 1px 4px rgba(0,0,0,.2); width: 15px }"
    found = drift(
        repo,
        {"src/a.css": usual + odd, "src/B.jsx": "<p style={{ paddingTop: 15, lineHeight: 15 }} sx={{ margin: 17 }} />"},
    )
    assert [title.split("`")[3] for _, title in found] == ["0px 1px 4px rgba(0,0,0,.2)", "0.8125rem", "15px", "7px"]


def test_inline_styles_libraries_and_one_off_components(repo):
    row = "<p style={{ display: 'flex', gap: 8, top: 0 }} />"
    page = f"""
        import {{ Button, Card }} from "@mui/material";
        import {{ Button as Ant, Table }} from "antd";
        import Input from "./ui/Input";
        <><Button /><Button /><Ant /><Table /><Card /><Card /><Input /><Input />{row * 3}
          <div className="card wide" /><div className="card-title" /><table className="t" /><button />
          <input className="own" /><input type="checkbox" className="own" /><div role="dialog" className="popover" />
          {"<p style={{ display: 'grid', gap: size, top: 0 }} />" * 3}</>
    """
    assert drift(repo, {"src/Page.jsx": page, "src/ui/Input.jsx": "export default () => <input className='i' />"}) == [
        ("mixed-component-libraries", "Take every button from @mui/material, and none from antd"),
        ("one-off-component", "Use `Card` of @mui/material for the one-off card"),
        ("one-off-component", "Use `Input` of src/ui/Input.jsx for the one-off input"),
        ("repeated-inline-style", "Make one class of the inline style {display: flex; gap: 8px; top: 0}"),
    ]
    (package,) = repo.json("style")["packages"]
    assert (package["inline_styles"], package["elements"]["button (antd)"], len(package["drift"])) == (6, 1, 4)


@given(
    st.lists(
        st.sampled_from(
            [*"{}();:'\"\\@$#/*\n-", "color", "a", "#fff", "rgb(", "1e999px", "url(", "--x", "box-shadow", "gap"]
        )
    ).map("".join)
)
def test_any_text_can_be_read_as_a_stylesheet(text):
    for each in stylesheets.declarations(text):
        assert 1 <= each.line <= text.count("\n") + 1 and all(value for _, value, _ in values_in(each))


def test_it_runs_where_there_is_a_front_end_or_when_asked(desk):
    def status(prompt=""):
        return api.discover(prompt, desk.repo.root, no_internet=True).researchers[SOURCE].status

    desk.repo.write({"site/a.css": "a { color: red }"})
    assert (status(), status("give it a unified look"), discover(desk)[0].researchers[SOURCE].status) == (
        "skipped",
        "ok",
        "ok",
    )


def test_with_no_proof_it_is_refuted_and_a_commands_will_do(desk):
    desk.skeptic().repo.write(REACT_APP).commit()
    found, standing = discover(desk)
    assert (standing, found.proposals_refuted, {each.filter for each in found.dropped}) == ({}, 4, {"style-proof"})
    assert {each["outcome"] for each in desk.repo.json("ledger", "show")} == {"refuted"}
    desk.repo.write({"e2e/home.spec.ts": SPEC, "e2e/home.spec.ts-snapshots/home.png": b"\x89PNG"})
    assert discover(desk)[1] == {}  # a test that was not run proves nothing
    write_test = f'cd "$AUTOSPEC_EXPLORE_STYLE_PROOF_DIR"; echo "{SPEC}" > a.spec.js'
    found, standing = discover(desk.set(STYLE_PROOF_CMD=write_test))
    assert standing == {} and "no screenshot" in found.warnings[0]
    _, standing = discover(desk.set(STYLE_PROOF_CMD=f"{write_test}; echo picture > a.png"))
    assert {each.extra["style_proof"] for each in standing.values()} == {
        ".outrider/style-normalization/4/a.spec.js, with 1 screenshot"
    }
    assert desk.repo.json("ledger", "show") == []


def test_an_app_is_not_started_unconfined_unasked(desk):
    desk.skeptic().configure(f'[style]\ncommand = ": > {desk.folder}/started"').repo.write(REACT_APP).commit()
    found, standing = discover(desk)
    assert (standing, "--unconfined" in found.warnings[0], (desk.folder / "started").exists()) == ({}, True, False)


@pytest.fixture
def react_app(desk, sealed, bubblewrap):
    if not MODULES or not all(TOOLS.values()):
        pytest.skip("needs Chromium and the packages that .ci/run installs")
    for name, path in TOOLS.items():
        (sealed / "bin" / name).symlink_to(path)
    repo = desk.skeptic().configure(f'[confinement]\nwritable = ["{desk.folder}"]').repo.write(REACT_APP).commit()
    (repo.root / "node_modules").symlink_to(MODULES)
    return repo


@pytest.mark.parametrize(("heading", "proved"), [("Shop", 4), ("Another", 0)])
@pytest.mark.system
def test_the_projects_own_playwright_test_is_a_proof_only_if_it_passes(desk, react_app, heading, proved):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    config = {"use": {"launchOptions": LAUNCH}, "webServer": {"command": f"{SERVE}{port} --watch=forever", "url": url}}
    config["use"]["baseURL"] = url
    spec = f"""
        import {{ test, expect }} from "@playwright/test";
        test("home", async ({{ page }}) => {{
          await page.goto("/");
          await page.screenshot();
          expect(await page.textContent("h1")).toBe("{heading}");
        }});
    """
    files = {"playwright.config.mjs": f"export default {json.dumps(config)}", "e2e/home.spec.mjs": spec}
    react_app.write(files | {"e2e/home.spec.mjs-snapshots/home.png": b"\x89PNG"}).commit()
    found, standing = discover(desk.configure('[style]\ntest = "node_modules/.bin/playwright test"'))
    assert (len(standing), react_app.git("status", "--porcelain", "--", ":!.outrider")) == (proved, ""), found.warnings
    assert ["home does not pass" in each for each in found.warnings] == ([] if proved else [True])


@pytest.mark.system
def test_planted_drift_in_a_react_app_is_proved_in_chromium(desk, react_app):
    repo = react_app
    mark = "--log-limit=73"  # tells its server from those of tests that run beside it
    repo.write({".outrider/config.toml": f'[style]\ncommand = "{SERVE}$PORT {mark}"\nroutes = ["/", "/?#/settings"]'})
    assert discover(desk)[1] == {}  # nothing is started before it is trusted
    repo.run("trust")
    found, standing = discover(desk)
    assert {title: each.extra["style_proof"].partition(";")[0] for title, each in standing.items()} == {
        "Use `var(--brand)` for the colour `rgb(38, 100, 236)`": "the route / shows it on 1 element",
        "Use `var(--space-3)` for the spacing `13px`": "the route /?#/settings shows it on 1 element",
        "Use `Button` of src/Button.jsx for the one-off button": "the route /?#/settings shows it on 1 element",
    }, found.warnings
    assert [each.title for each in found.dropped] == ["Use `var(--brand)` for the colour `#2461e8`"]
    folder = repo.root / ".outrider/style-normalization/2"
    assert [each.read_bytes()[:4] for each in folder.glob("*.png")] == [b"\x89PNG"] * 5
    assert not running_with(mark) and repo.git("status", "--porcelain", "-uno") == ""

    repo.write({"src/app.css": REACT_APP["src/app.css"].replace("13px", "var(--space-3)")})
    assert outcomes_of_its_test(repo, folder) == {
        "/ looks": True,
        "/?#/settings looks": True,
        "/ has": False,
        "/?#/settings has": True,
    }


def outcomes_of_its_test(repo, folder):
    (folder / "playwright.config.mjs").write_text(f"export default {json.dumps({'use': {'launchOptions': LAUNCH}})}")
    with subprocess.Popen(
        f"exec {SERVE}0", shell=True, cwd=repo.root, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as app:
        url = next(line.split()[-1] for line in app.stderr if "http://" in line)
        command = [Path(MODULES, ".bin/playwright"), "test", "--reporter=json", "--update-snapshots"]
        done = subprocess.run(command, cwd=folder, env=os.environ | {"APP_URL": url}, capture_output=True, timeout=120)
        app.kill()
    return {" ".join(each["title"].split()[:2]): each["ok"] for each in json.loads(done.stdout)["suites"][0]["specs"]}
