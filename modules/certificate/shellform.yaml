# shellform:certificate: a private key and its certificate, which are kept in the state.
vars:
  common_name: { type: string }
  names:
    type: list
    default: null
    description: "DNS names and IP addresses. Default: common_name, if that is one."
  ca:
    type: map
    default: null
    description: The certificate and private_key of the CA that signs. Without it, the certificate signs itself.
  is_ca: { type: boolean, default: false, description: It may sign other certificates. }
  algorithm: { enum: [ecdsa-p256, ecdsa-p384, rsa-2048, rsa-3072, rsa-4096], default: ecdsa-p256 }
  valid_for: { type: string, default: 90d, description: A whole number of days. }
  renew_before: { type: string, default: null, description: "Default: a third of valid_for." }

locals:
  address: '^(\d{1,3}(\.\d{1,3}){3}|[0-9A-Fa-f.]*:[0-9A-Fa-f:.]+)$'
  host: '^(\*\.)?[\w-]+(\.[\w-]+)*$'
  names: >-
    ${{ vars.names != null ? vars.names.map(name, string(name))
      : [vars.common_name].filter(name, !vars.is_ca && (name.matches(locals.host) || name.matches(locals.address))) }}
  # valid_for and renew_before in seconds, or 0 for what is no duration.
  seconds: >-
    ${{ [vars.valid_for, coalesce(vars.renew_before, "")].map(duration, try(cel.bind(
      n, duration.findMatches(r"^(?:(\d+)d)?(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s?)?$")[0].slice(1, 5).map(n, int(coalesce(n, "0"))),
      ((n[0] * 24 + n[1]) * 60 + n[2]) * 60 + n[3]), 0)) }}
  lifetime: ${{ locals.seconds[0] }}
  margin: "${{ vars.renew_before == null ? locals.lifetime / 3 : locals.seconds[1] }}"

assert:
  - that: ${{ size(vars.common_name) >= 1 && size(vars.common_name) <= 64 }}
    message: '"common_name" must have 1 to 64 characters. A longer host name goes under "names".'
  - that: ${{ locals.names.all(name, name.matches(locals.host) || name.matches(locals.address)) }}
    message: Each of "names" must be a DNS name in ASCII, such as *.example.com, or an IP address.
  - that: ${{ locals.lifetime > 0 && locals.lifetime % 86400 == 0 }}
    message: '"valid_for" must be a whole number of days, such as 90d.'
  - that: ${{ locals.lifetime == 0 || (locals.margin > 0 && locals.margin < locals.lifetime) }}
    message: '"renew_before" must be a duration such as 30d or 12h, and shorter than "valid_for".'
  - that: ${{ vars.ca == null || "certificate" in vars.ca }}
    message: '"ca" needs a "certificate" in PEM, and a "private_key" unless the secret CA_PRIVATE_KEY holds it.'

defaults:
  connection: null
  interpreter: [bash, -euo, pipefail]
  working_directory: null

resources:
  # A resource of its own, so that a renewal keeps the key, and what a CA has signed stays valid.
  key:
    environment:
      ALGORITHM: ${{ vars.algorithm }}
    create: { file: key.sh }
    sensitive: [private_key]
    # A new version of these scripts must neither rotate the key nor issue a certificate.
    ignore_changes: [scripts]

  certificate:
    environment:
      COMMON_NAME: ${{ vars.common_name }}
      NAMES: '${{ locals.names.map(name, (name.matches(locals.address) ? "IP:" : "DNS:") + name).join(",") }}'
      IS_CA: ${{ vars.is_ca }}
      DAYS: ${{ locals.lifetime / 86400 }}
      RENEW_SECONDS: ${{ locals.margin }}
    files:
      KEY: ${{ resources.key.outputs.private_key }}
      CA_CERTIFICATE: "${{ vars.ca == null ? null : try(vars.ca.chain, vars.ca.certificate) }}"
      CA_KEY: '${{ vars.ca != null && "private_key" in vars.ca ? sensitive(vars.ca.private_key) : null }}'
    create: { file: issue.sh }
    update: { file: issue.sh }
    read: { file: read.sh }
    ignore_changes: [scripts]

outputs:
  certificate: "${{ resources.certificate.outputs.certificate }}\n"
  chain:
    value: "${{ resources.certificate.outputs.chain }}\n"
    description: The certificate, and then those of its CAs.
  private_key:
    value: "${{ resources.key.outputs.private_key }}\n"
    sensitive: true
  fingerprint: ${{ resources.certificate.outputs.fingerprint }}
  expires: ${{ resources.certificate.outputs.expires }}
