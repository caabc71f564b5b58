# Checks the syntax of the files 0, 1, … in this folder, and runs none of them. $1 is their number.
# For each that is wrong, N.errors gets what bash says.

# eval parses the whole list before it runs the first command, which returns. So this costs no process.
# A stray "}" would end the one wrapper early and a stray "fi" the other, hence both.
in_braces() { eval "return 0; { :"$'\n'"$1"$'\n\n}'; }
in_if() { eval "return 0; if :; then :"$'\n'"$1"$'\n\nfi'; }

# In a subshell, since some errors end the shell that meets them.
(
  for ((n = 0; n < $1; n++)); do
    IFS= read -r -d '' text <"$n"
    if in_braces "$text" && in_if "$text"; then : >"$n.ok"; fi
  done
) 2>/dev/null

for ((n = 0; n < $1; n++)); do
  [ -e "$n.ok" ] || "$BASH" -O extglob -n "$n" 2>"$n.errors"
done
exit 0
