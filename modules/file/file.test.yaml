# Runs on this machine, or through `ssh "$TEST_HOST"` if that is set. That host must share this one's files.
source: .
defaults:
  connection: '${{ has(env.TEST_HOST) ? {"host": env.TEST_HOST} : null }}'
vars:
  path: ${{ test.dir }}/new folder/it's $HOME.conf
  content: "one \"1\"\n"
steps:
  - check: test "$(cat "$VAR_path")" = 'one "1"'
  - vars: { content: "", mode: 600 }
    expect: { file: update }
    check: test ! -s "$VAR_path" && test -n "$(find "$VAR_path" -perm 600)"
  - before: echo tampered >"$VAR_path"
    expect: { file: update }
    check: test ! -s "$VAR_path"
  - before: chmod 666 "$VAR_path"
    expect: { file: update }
    check: test -n "$(find "$VAR_path" -perm 600)"
  - before: rm "$VAR_path"
    expect: { file: create }
  - vars: { content: null, mode: null, copy_from: . }
    expect: { file: update }
    check: test -f "$VAR_path/file.test.yaml"
  - before: touch "$VAR_path/stray"
    expect: { file: update }
    check: test ! -e "$VAR_path/stray"
