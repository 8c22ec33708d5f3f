import re

import pytest

from harness.lab import Lab
from harness.programs import K8SLAB, PROJECT, attempt, run


def test_starter_file_is_valid_also_with_every_suggestion_taken(lab: Lab) -> None:
    lab.run("init", "--name", "1e3")
    assert lab.json("validate")["name"] == "1e3"
    assert "--force" in lab.fails("init")

    (lab.folder / ".ssh").mkdir()
    lab.write("ssh-ed25519 AAAAC3Nz me@here\r\n", ".ssh/id_ed25519.pub")
    rest = (lab.folder / "cluster.yaml").read_text().split("\n", 3)[3]
    lab.write(re.sub(r"(?m)^# (?!distro)", "", rest))
    assert lab.json("validate")["addons"] == ["local-path", "kube-network-policies", "metrics-server"]


def commands_below(lab: Lab, *path: str) -> list[tuple[str, ...]]:
    names = re.findall(r"(?m)^  ([a-z]+) ", lab.run(*path, "--help").lower().partition("\ncommands")[2])
    return [command for name in names for command in commands_below(lab, *path, name)] or [path]


def test_every_command_and_flag_is_in_the_manual_and_the_man_page(lab: Lab) -> None:
    commands = commands_below(lab)
    assert {("up",), ("down",), ("snapshot", "save"), ("fault", "heal")} <= set(commands)
    page = attempt("groff", "-man", "-ww", "-Tascii", "-P-cbou", input=lab.run("manual"))
    assert page.stderr == ""
    for text in ((PROJECT / "docs/commands.md").read_text(), page.stdout):
        for command in commands:
            assert " ".join(command) in text
            for flag in set(re.findall(r"--[-a-z]+", lab.run(*command, "--help").split("Example:")[0])):
                assert flag in text, f"{command} {flag}"


@pytest.mark.parametrize(
    "line, word", [("sna", "snapshot"), ("snapshot r", "restore"), ("down --k", "--keep-snapshots")]
)
def test_each_shell_completes(lab: Lab, line: str, word: str) -> None:
    words = f"(k8slab {line})"
    asks = {
        "bash": f'COMP_WORDS={words}; COMP_CWORD={len(line.split())}; _k8slab; echo "${{COMPREPLY[@]}}"',
        "zsh": f"compadd() {{ echo ${{(P)2}}; }}; words={words}; CURRENT=$#words; _k8slab",
        "fish": f"complete --do-complete 'k8slab {line}'",
    }
    environment = lab.environment | {"PATH": f"{K8SLAB.parent}:{lab.environment['PATH']}"}
    for shell, ask in asks.items():
        assert run(shell, "-c", lab.run("completion", shell) + ask, env=environment, cwd=lab.folder).split() == [word]


def test_wrong_usage_exits_with_2(lab: Lab) -> None:
    for word, ours in {"get": "list", "create": "up", "apply": "up", "delete": "down", "destroy": "down"}.items():
        assert f'did you mean "{ours}"?' in lab.fails(word, "cluster", code=2)
    assert 'did you mean "status"?' in lab.fails("statsu", code=2)
    assert "k8slab up --help" in lab.fails("up", "--frobnicate", code=2)
    assert 'did you mean "--timeout"?' in lab.fails("up", "--tiemout=3m", code=2)
    assert "k8slab init" in lab.fails("validate", "missing.yaml", code=2)
    assert "neither a cluster file nor" in lab.fails("down", "not a name", code=2)
    lab.write("name: lab\nnodes:\n  - {role: control-plane, memroy: 4GiB, cpus: many}")
    assert re.findall(r"cluster.yaml:\d+:\d+", lab.fails("up", code=2)) == ["cluster.yaml:3:27", "cluster.yaml:3:47"]


def test_result_that_cannot_be_written_is_a_failure() -> None:
    for command in ("version", "schema"):
        assert "cannot write" in attempt("sh", "-c", f'"$0" {command} > /dev/full', K8SLAB).stderr


def test_folder_is_no_program_to_run(lab: Lab) -> None:
    assert "there is no program" in lab.fails("run", "--", lab.folder, code=2)


@pytest.mark.parametrize("words", ["--help", "validate missing.yaml"])
def test_narrow_terminal_gets_whole_words(lab: Lab, words: str) -> None:
    command = f"{K8SLAB} {words}"
    shown = attempt("script", "-qc", f"stty cols 44 rows 24; NO_COLOR=1 {command}", "/dev/null", cwd=lab.folder).stdout
    assert shown.split() == attempt("sh", "-c", command + " 2>&1", cwd=lab.folder).stdout.split()
    assert max(map(len, shown.splitlines())) <= 44


def test_flag_wins_over_environment_and_environment_over_file(lab: Lab) -> None:
    lab.write("name: ${a}-${b}-${c}\nvars: {a: file, b: file, c: file}")
    lab.environment |= {"K8SLAB_VAR_b": "env", "K8SLAB_VAR_c": "env"}
    assert lab.json("validate", "--var", "c=flag")["name"] == "file-env-flag"


def test_render_is_private_and_leaves_no_state(lab: Lab) -> None:
    lab.write("name: lab")
    lab.run("render", "--out", "out")
    assert (lab.folder / "out").stat().st_mode & 0o777 == 0o700
    assert (lab.folder / "out/lab-cp-0/user-data").stat().st_mode & 0o777 == 0o600
    assert not (lab.folder / "k8slab").exists()
