# shellcheck shell=bash
case $ALGORITHM in
  rsa-*) options=(-algorithm RSA -pkeyopt "rsa_keygen_bits:${ALGORITHM#rsa-}") ;;
  *) options=(-algorithm EC -pkeyopt "ec_paramgen_curve:P-${ALGORITHM#ecdsa-p}" -pkeyopt ec_param_enc:named_curve) ;;
esac
# tr drops the rows of dots that show progress.
key=$({ openssl genpkey "${options[@]}" 2>&1 >&4 | tr -d '.+*\n' >&2; } 4>&1)
printf 'private_key<<END\n%s\nEND\n' "$key" >&3
