# shellcheck shell=bash
[ -n "${SHELLFORM_OUT_certificate-}" ] || exit "$SHELLFORM_GONE"

# The words, not the exit code: 1 also means an error, and OpenSSL 3.6.0 exits with 0 either way.
answer=$(openssl x509 -checkend "$RENEW_SECONDS" <<<"$SHELLFORM_OUT_certificate") || true
case $answer in
  *'will not expire'*) ;;
  *'will expire'*) exit "$SHELLFORM_STALE" ;;
  *) exit 1 ;;
esac
openssl x509 -noout -serial <<<"$SHELLFORM_OUT_certificate" >&3
