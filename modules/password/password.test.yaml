source: .
steps:
  - check: "[[ $OUT_value =~ ^[A-Za-z0-9]{32}$ ]]"
  - vars: { expires_after: 90d }
  - vars: { length: 300, characters: "\\'\" $*" }
    expect: { password: replace }
    check: |
      [ "${#OUT_value}" = 300 ] && [ -z "$(printf %s "$OUT_value" | tr -d "\\\\'\" \$*")" ]
