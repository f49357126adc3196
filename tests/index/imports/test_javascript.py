import json

import pytest


def importing(*specifiers):
    return "".join(f'import "{each}";\n' for each in specifiers)


def test_relative_specifiers(resolved):
    files = {
        "src/a.ts": "",
        "src/b/index.tsx": "",
        "src/c.mts": "",
        "src/user.service.ts": "",
        "index.js": "",
        "src/main.ts": importing(
            "./a", "./a.js", "./b", "./c.mjs", "./user.service", "..", "../../out", "a", "./a?raw"
        ),
    }
    assert resolved(files, "src/main.ts") == [
        *("src/a.ts", "src/a.ts", "src/b/index.tsx", "src/c.mts", "src/user.service.ts", "index.js"),
        *(None, None, "src/a.ts"),
    ]


def test_tsconfig_with_comments_extends_and_paths(resolved):
    files = {
        "config/base.json": b'\xef\xbb\xbf{\r\n// shared\r\n"compilerOptions": {"paths": {\r\n'
        b'"@/*": ["../gone/*", "../app/src/*",], /* longest wins */ "@/ui/*": ["../ui/*"], "db": ["../db/client"]},},}',
        "app/tsconfig.json": '{"extends": "../config/base"}',
        "app/src/util.ts": "",
        "app/src/ui/button.ts": "",
        "ui/button.ts": "",
        "db/client.ts": "",
        "app/src/main.ts": importing("@/util", "@/ui/button", "db", "react"),
    }
    assert resolved(files, "app/src/main.ts") == ["app/src/util.ts", "ui/button.ts", "db/client.ts", None]


def test_base_url_in_a_referenced_config(resolved):
    files = {
        "jsconfig.json": '{"references": [{"path": "./jsconfig.app.json"}]}',
        "jsconfig.app.json": '{"compilerOptions": {"baseUrl": "src"}}',
        "src/parts/list.jsx": "",
        "src/main.js": importing("parts/list"),
    }
    assert resolved(files, "src/main.js") == ["src/parts/list.jsx"]


def test_workspace_packages_lead_to_their_source(resolved):
    exports = {".": {"types": "./dist/index.d.ts"}, "./adapters/*": {"import": ["./dist/esm/adapters/*.mjs"]}}
    files = {
        "packages/core/package.json": json.dumps({"name": "@acme/core", "exports": exports}),
        "packages/core/src/index.ts": "",
        "packages/core/src/adapters/http.ts": "",
        "packages/old/package.json": '{"name": "old", "main": "lib/main.js"}',
        "packages/old/lib/main.js": "",
        "packages/old/lib/extra.js": "",
        "app/package.json": '{"imports": {"#shared/*": "./src/shared/*.js"}}',
        "app/src/shared/ids.ts": "",
        "app/src/main.ts": importing("@acme/core", "@acme/core/adapters/http", "old", "old/lib/extra", "#shared/ids"),
    }
    assert resolved(files, "app/src/main.ts") == [
        "packages/core/src/index.ts",
        "packages/core/src/adapters/http.ts",
        "packages/old/lib/main.js",
        "packages/old/lib/extra.js",
        "app/src/shared/ids.ts",
    ]


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"extends": "./tsconfig.json"}', '{"compilerOptions": {"paths": {"*": 3}}}', "[\n" * 5000]
)
def test_broken_manifests_leave_relative_imports_working(resolved, text):
    files = {"tsconfig.json": text, "package.json": text, "a.ts": "", "main.ts": importing("./a", "b", "#c")}
    assert resolved(files, "main.ts") == ["a.ts", None, None]


def test_a_config_outside_the_repository_is_not_read(resolved, repo):
    (repo.root.parent / "outer.json").write_text('{"compilerOptions": {"paths": {"x": ["./repo/a"]}}}')
    (repo.root / "linked.json").symlink_to("../outer.json")
    files = {"tsconfig.json": '{"extends": ["../outer.json", "./linked.json"]}', "a.ts": "", "main.ts": importing("x")}
    assert resolved(files, "main.ts") == [None]


def test_aliases_of_frameworks_and_bundlers(resolved):
    files = {
        "kit/package.json": '{"devDependencies": {"@sveltejs/kit": "2"}}',
        "kit/svelte.config.js": "export default { kit: { alias: { '$parts/*': 'src/parts/*' } } }",
        "kit/vite.config.ts": """
            // alias: { gone: 'src' }
            export default { resolve: { alias: {
              '@': fileURLToPath(new URL('./src', import.meta.url)),
              ui: path.resolve(__dirname, 'src', 'parts'), "root": `${__dirname}/src`, react: 'preact/compat',
            } } }
        """,
        "kit/rollup.config.mjs": "export default { alias: [{ find: /x/, replacement: '' }, "
        "{ find: '~', replacement: '/src' }] }",
        "kit/src/lib/index.ts": "",
        "kit/src/parts/Card.svelte": "<p />",
        "kit/src/main.ts": importing(
            "$lib", "$parts/Card.svelte", "@/lib", "ui/Card.svelte", "root/lib", "~/lib", "gone/lib", "react", "@x/lib"
        ),
        "site/nuxt.config.ts": "export default defineNuxtConfig({})",
        "site/app/parts/Card.vue": "<template />",
        "site/server/db.ts": "",
        "site/app/a.vue": f"<script>{importing('~/parts/Card.vue', '@/parts/Card', '~~/server/db', '$lib')}</script>",
    }
    lib, card = "kit/src/lib/index.ts", "kit/src/parts/Card.svelte"
    assert resolved(files, "kit/src/main.ts") == [lib, card, lib, card, lib, lib, None, None, None]
    assert resolved(files, "site/app/a.vue") == [*["site/app/parts/Card.vue"] * 2, "site/server/db.ts", None]
