source: .
vars: { common_name: example.com }
steps:
  - check: openssl verify -verify_hostname example.com -CAfile <(echo "$OUT_certificate") <<<"$OUT_certificate"
  - vars: { names: ["*.example.org", 192.0.2.1, "::1"], valid_for: 2d }
    expect: { certificate: update }
    check: openssl verify -verify_ip 192.0.2.1 -CAfile <(echo "$OUT_certificate") <<<"$OUT_certificate"
  - vars: { algorithm: rsa-2048 }
    expect: { key: replace, certificate: update }
    check: test "$(openssl pkey -pubout <<<"$OUT_private_key")" = "$(openssl x509 -noout -pubkey <<<"$OUT_certificate")"
