# shellcheck shell=bash source-path=SCRIPTDIR source=../lib.sh
. "$SHELLFORM_HELPERS/lib.sh"

[ -d "$MIGRATIONS" ] || fail '"migrations" must be a folder of .sql files.'
cd "$MIGRATIONS" || exit

# In natural order, so that 9.sql comes before 10.sql.
shopt -s nullglob
names=()
for name in *.sql; do
  [[ $name != *$'\n'* ]] || fail "The name of a migration cannot hold a line break: $name"
  names+=("$name")
done
((${#names[@]} > 0)) || fail '"migrations" holds no .sql file.'
sorted=$(printf '%s\n' "${names[@]}" | LC_ALL=C sort -V)
[[ -z ${BASELINE-} || $'\n'$sorted$'\n' == *$'\n'"$BASELINE"$'\n'* ]] || fail "The baseline $BASELINE is none of the migrations."

# Each line is a digest, a space and a name. A checkout with other line endings has the same digests.
sha256=$(command -v sha256sum) || sha256='shasum -a 256'
files=$(while IFS= read -r name; do
  digest=$(LC_ALL=C tr -d '\r' <"./$name" | $sha256) || exit
  printf '%s %s\n' "${digest%% *}" "$name"
done <<<"$sorted")

# The SQL that sets a psql variable. Hex keeps the value out of the syntax, and has no limit on its size.
assign() {
  printf "SELECT convert_from(decode('%s', 'hex'), 'UTF8') AS %s \\\\gset\n" "$(printf '%s' "$2" | od -An -v -tx1)" "$1"
}

# Checks everything before any migration runs. Gives a problem after "!", or else the lines that are still to apply.
pending=$({ assign files "$files" && cat "$SHELLFORM_HELPERS/pending.sql"; } | sql_in "$DATABASE")
[[ $pending != '!'* ]] || fail "${pending#?}"

while IFS= read -r line; do
  [ -n "$line" ] || continue
  name=${line#* }
  echo "Applying $name"
  in_transaction=true
  if [[ $(head -n 1 "./$name") == *'-- shellform: no-transaction'* ]]; then in_transaction=false; fi
  # A session for each, so that the settings of one cannot reach the next.
  NAME=$name DIGEST=${line%% *} FILE=./$name IN_TRANSACTION=$in_transaction \
    sql_in "$DATABASE" <"$SHELLFORM_HELPERS/run.sql"
done <<<"$pending"
describe_server
