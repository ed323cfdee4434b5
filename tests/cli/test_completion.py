import subprocess

SCRIPT = r"""
eval "$(tooltape --show-completion; true)"
function=$(complete -p tooltape | sed 's/.*-F \([^ ]*\).*/\1/')
for line in "$@"; do
  read -ra COMP_WORDS <<<"$line"
  [[ $line == *' ' ]] && COMP_WORDS+=('')
  COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
  $function tooltape
  echo "${COMPREPLY[@]}"
done
"""


def test_bash_completes_commands_profiles_cases_and_tags(tooltape):
    tooltape.write("tooltape.yaml", "")
    tooltape.write("fault_profiles/flood.yml", "rules: []")
    tooltape.write("cases/a/by-name.yaml", "tags: policy")
    tooltape.write("cases/b.json", '{"id": "by-id",\t"tags": ["slow", "$(touch ran)"]}')
    tooltape.write("cases/odd.yaml", "id: '*'")
    tooltape.write("cases/broken.yaml", "id: [")
    tooltape.write("cases/_draft.yaml", "id: draft")
    expected = {
        "tooltape mer": "merge",
        "tooltape replay tape.jsonl --faults fl": "flaky flood",
        "tooltape eval ": "by-id by-name",
        "tooltape eval --tag ": "policy slow",
        "tooltape eval cases/": "",  # so the shell offers files
    }
    done = subprocess.run(
        ["bash", "-c", SCRIPT, "bash", *expected],
        cwd=tooltape.folder / "cases",
        env=tooltape.env,
        capture_output=True,
        text=True,
        check=True,
    )
    assert (done.stdout.splitlines(), done.stderr) == (list(expected.values()), "")
