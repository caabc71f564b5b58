# shellcheck shell=bash
fail() {
  printf '%s\n' "$*" >&2
  exit 1
}

extensions() {
  echo subjectKeyIdentifier=hash
  if [ "$IS_CA" = true ]; then
    printf '%s\n' basicConstraints=critical,CA:TRUE keyUsage=critical,digitalSignature,keyCertSign,cRLSign
  else
    printf '%s\n' basicConstraints=critical,CA:FALSE keyUsage=critical,digitalSignature \
      extendedKeyUsage=serverAuth,clientAuth
  fi
  if [ -n "$NAMES" ]; then echo "subjectAltName=$NAMES"; fi
  if [ -n "${CA_CERTIFICATE-}" ]; then echo authorityKeyIdentifier=keyid; fi
}

# In -subj, "/" and "+" would start another field. A backslash makes them part of the name.
subject=/CN=$(printf '%s' "$COMMON_NAME" | LC_ALL=C sed 's|[\\/+]|\\&|g')
# With a configuration of its own, the machine's openssl.cnf adds nothing to the request.
request=$(openssl req -new -key "$KEY" -utf8 -subj "$subject" \
  -config <(printf '%s\n' '[req]' distinguished_name=name string_mask=utf8only '[name]'))
serial=$(openssl rand -hex 16)

sign() {
  openssl x509 -req -sha256 -days "$DAYS" -set_serial "0x$serial" -extfile <(extensions) "$@" <<<"$request"
}

if [ -z "${CA_CERTIFICATE-}" ]; then
  certificate=$(sign -signkey "$KEY")
  chain=$certificate
else
  if [ -n "${CA_KEY-}" ]; then CA_PRIVATE_KEY=$(<"$CA_KEY"); fi
  [ -n "${CA_PRIVATE_KEY-}" ] || fail 'The CA has no key. Give "ca" a "private_key", or set the secret CA_PRIVATE_KEY.'
  export CA_PASSPHRASE=${CA_PASSPHRASE-}
  certificate=$(sign -CA "$CA_CERTIFICATE" -CAkey <(printf '%s\n' "$CA_PRIVATE_KEY") -passin env:CA_PASSPHRASE)
  # openssl signs with any certificate, even one that is no CA or has expired. Clients would refuse the result.
  openssl verify -partial_chain -CAfile "$CA_CERTIFICATE" <<<"$certificate" >&2 ||
    fail 'That CA cannot issue a valid certificate. Check that it has "is_ca: true" and has not expired.'
  # Only the certificates: a CA's file often holds its key too.
  chain=$certificate$'\n'$(tr -d '\r' <"$CA_CERTIFICATE" | sed -n '/-BEGIN CERTIFICATE-/,/-END CERTIFICATE-/p')
fi

fingerprint=$(openssl x509 -noout -fingerprint -sha256 <<<"$certificate")
end=$(openssl x509 -noout -enddate <<<"$certificate")
read -r month day time year _ <<<"${end#*=}"
months=JanFebMarAprMayJunJulAugSepOctNovDec
earlier=${months%"$month"*}
{
  printf 'certificate<<END\n%s\nEND\nchain<<END\n%s\nEND\n' "$certificate" "$chain"
  printf 'fingerprint=%s\n' "${fingerprint#*=}"
  printf 'expires=%s-%02d-%02dT%sZ\n' "$year" $((${#earlier} / 3 + 1)) "$day" "$time"
} >&3
