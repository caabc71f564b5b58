source: .
vars:
  path: ${{ test.dir }}/current
  target: v1
steps:
  - vars: { target: v2 }
    expect: { link: update }
    check: test "$(readlink "$VAR_path")" = v2
  - before: ln -sfn tampered "$VAR_path"
    expect: { link: update }
