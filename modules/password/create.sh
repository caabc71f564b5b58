# shellcheck shell=bash
count=${#CHARACTERS}
# Bytes from here up are thrown away, as they would make the first characters likelier than the last.
limit=$((256 - 256 % count))

value=
while ((${#value} < LENGTH)); do
  bytes=$(od -An -v -N256 -tu1 /dev/urandom)
  for byte in $bytes; do
    if ((byte < limit)); then value+=${CHARACTERS:byte%count:1}; fi
  done
done
printf 'value=%s\n' "${value:0:LENGTH}" >&3
