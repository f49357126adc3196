from outrider.workbench.objects import Objects


def test_a_test_that_was_appended_fits_after_its_file_has_grown_and_is_never_added_twice(repo):
    old, mine, other = b"def test_old():\r\n    pass\r\n", b"\r\ndef test_mine():\r\n    0\r\n", b"\r\n# caf\xe9\r\n"
    repo.write({"test_a.py": old}).commit()
    objects = Objects(repo.root / ".git")

    def tree(data):
        return objects.overlay(objects.commit_of("HEAD"), {"test_a.py": objects.store(data)})

    patch = objects.patch(tree(old), tree(old + mine))
    assert objects.patched(tree(old), patch) == objects.patched(tree(old + mine), patch) == tree(old + mine)
    assert objects.patched(tree(old + other), patch) == tree(old + mine + other)
    assert objects.patched(tree(b"something else\n"), patch) == ""
    objects.close()
