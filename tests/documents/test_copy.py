"""The two ends of `k8slab cp`, both on this machine, beside cp -R."""

from pathlib import Path

import pytest

from harness.programs import PROJECT, Result, attempt, run

SCRIPT = PROJECT / "access/copy.sh"


def lay_out(folder: Path) -> Path:
    for name in ("file", ".hidden", "tree/deep/leaf", "there/file", "there/tree/other"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)
    (folder / "file").chmod(0o755)
    (folder / "link").symlink_to("there")
    return folder


def listing(folder: Path) -> list[str]:
    files = run("find", ".", "-printf", "%p %y %m\n", "-type", "f", "-exec", "grep", "-H", "", "{}", ";", cwd=folder)
    return sorted(files.splitlines())


def copy(folder: Path, source: str, destination: str, between: str = "cat") -> Result:
    name = "" if source.endswith(".") else Path(source).name
    line = f'sh "$0" pack "$1" | {between} | sh "$0" unpack "$2" "$3"'
    return attempt("sh", "-c", line, SCRIPT, source, destination, name, cwd=folder)


@pytest.mark.parametrize("source", ["file", ".hidden", "tree", "tree/."])
@pytest.mark.parametrize("destination", ["new", "-new", "there", "there/", "link", "there/file", "there/new"])
def test_it_copies_as_cp_does(tmp_path: Path, source: str, destination: str) -> None:
    ours, theirs = lay_out(tmp_path / "ours"), lay_out(tmp_path / "theirs")
    expected = attempt("cp", "-R", "--preserve=mode", "--", source, destination, cwd=theirs)
    assert (copy(ours, source, destination).returncode == 0) == (expected.returncode == 0)
    assert listing(ours) == listing(theirs)


def test_it_makes_the_way_and_a_copy_that_is_cut_short_changes_nothing(tmp_path: Path) -> None:
    before = listing(lay_out(tmp_path))
    assert copy(tmp_path, "file", "there/file", "head -c 514").returncode != 0
    assert copy(tmp_path, "absent", "a/b/c").returncode != 0 and listing(tmp_path) == before
    assert copy(tmp_path, "file", f"{tmp_path}/a/b/").returncode == 0 and (tmp_path / "a/b/file").read_text() == "file"
